"""`python -m build_support` makes the face models in a checkout, as installing it does."""

from .face_models import build
from .source import BuildError

try:
    print(*build(), sep="\n")
except BuildError as error:
    raise SystemExit(str(error)) from None
