"""oculet as a user gets it: built, installed without extras, and run away from the checkout."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="traces Linux system calls")


def check(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Installed from a git URL, so a file that was never committed is missed here."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder / "env")
    pip = (sys.executable, "-m", "pip")
    check(*pip, "wheel", "--no-deps", "--wheel-dir", folder, f"git+{ROOT.as_uri()}")
    check(*pip, "--python", folder / "env/bin/python", "install", "--no-compile", *folder.glob("*.whl"))
    return folder


def test_the_demo_runs_without_torch_or_any_network_socket(installed):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    assert not list(installed.glob("env/lib/*/site-packages/torch"))
    trace = ("strace", "--follow-forks", "--seccomp-bpf", "--trace=socket,connect,execve", "--output=calls.txt")
    settings = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert "Pupil: 180 frames" in check(*trace, installed / "env/bin/oculet", "demo", cwd=installed, env=settings)
    calls = (installed / "calls.txt").read_text()
    assert "execve" in calls
    assert "AF_INET" not in calls


def test_a_missing_extra_is_named(installed):
    command = [installed / "env/bin/oculet", "train", "pupil", "-o", "model.onnx"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=installed)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "oculet[train]" in done.stderr


def test_importing_loads_nothing_heavy(installed):
    loaded = check(
        installed / "env/bin/python", "-c", "import sys, oculet.cli.app as a; a.build_app(); print(*sys.modules)"
    )
    assert not {"cv2", "pandas", "scipy", "matplotlib", "onnxruntime"} & set(loaded.split())
