import pytest

from oculet.demo.run import run_demo


@pytest.fixture(scope="session")
def demo_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    list(run_demo(folder))
    return folder
