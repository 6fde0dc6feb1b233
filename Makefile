PYTHON ?= python3
# The demo has an environment of its own, so that trying oculet does not install torch.
DEMO := .venv-demo
DEV := .venv

.PHONY: demo test lint

demo: $(DEMO)/installed
	$(DEMO)/bin/oculet demo -o oculet-demo --overwrite

test: $(DEV)/installed
	$(DEV)/bin/pytest

lint: $(DEV)/installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy
	$(DEV)/bin/lint-imports

$(DEMO)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEMO)
	$(DEMO)/bin/pip install --quiet --editable .
	touch $@

$(DEV)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/pip install --quiet --editable '.[dev]'
	touch $@
