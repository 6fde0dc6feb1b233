"""Other pupil detectors, with their default settings, in an environment and a process of their own."""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import numpy as np

PACKAGES = ("cheshm==2.5.0", "pupil-detectors==2.0.2")
# The confidence from which each one's authors or users count a detection.
THRESHOLDS = {"PuReST": 0.66, "PuRe": 0.66, "Pupil Labs 2D": 0.6}
DEFAULT_VENV = Path(tempfile.gettempdir()) / "oculet-pupil-peers"


def peer_python(folder: Path) -> Path:
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    if subprocess.run([python, "-c", "import cheshm, pupil_detectors"], capture_output=True, check=False).returncode:
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
    return python


class Peer:
    """One detector with a list of grey frames. Use it in a `with` block."""

    def __init__(self, python: Path, name: str, images: list[np.ndarray], stills: bool = False) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        np.savez(stored := Path(self._scratch.name) / "frames.npz", *images)
        command = [python, __file__, name, stored, str(int(stills))]
        environment = {**os.environ, "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )

    def __enter__(self) -> "Peer":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()
        self._scratch.cleanup()

    def detect(self, start: int, stop: int) -> tuple[float, list[list[float] | None]]:
        """The CPU seconds spent on these frames, and for each x, y, major, minor, angle and confidence, or None."""
        print(start, stop, file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def _detector(name: str):
    if name == "Pupil Labs 2D":
        from pupil_detectors import Detector2D

        return Detector2D().detect
    from cheshm.pupil_detectors import PuRe, PuReST

    return PuRe.detect_pupil if name == "PuRe" else PuReST.PuReST().detect


def _plain(name: str, result: dict | None) -> list[float] | None:
    if result is None or not result["confidence"] >= THRESHOLDS[name]:
        return None
    ellipse = result["ellipse"]
    centre, (along, across), angle_deg = (
        (ellipse["center"], ellipse["axes"], ellipse["angle"]) if isinstance(ellipse, dict) else ellipse
    )
    return [
        *centre,
        max(along, across),
        min(along, across),
        (angle_deg + 90 * (across > along)) % 180,
        result["confidence"],
    ]


def _serve(name: str, frames_path: str, stills: str) -> None:
    with np.load(frames_path) as stored:
        images = [stored[key] for key in stored.files]
    detect = _detector(name)
    for line in sys.stdin:
        start, stop = map(int, line.split())
        start_s = time.process_time()
        results = [(_detector(name) if stills == "1" else detect)(image) for image in images[start:stop]]
        print(json.dumps([time.process_time() - start_s, [_plain(name, result) for result in results]]), flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
