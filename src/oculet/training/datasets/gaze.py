"""Labelled webcam pictures, in any of the layouts that oculet knows."""

from pathlib import Path

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.geometry.screen import Screen
from oculet.training.datasets import eyediap, mpiifacegaze
from oculet.training.datasets.calibration_runs import read_run
from oculet.training.datasets.folders import find_sets
from oculet.training.datasets.sitting import Sitting


def read_sittings(folder: PathLike, screen: Screen | None = None) -> list[Sitting]:
    """Every sitting in or under a folder. `screen` is for calibration recordings that do not say what theirs was."""

    def read(path: Path, name: str) -> Sitting | None:
        return mpiifacegaze.read_person(path, name) or eyediap.read_session(path, name) or read_run(path, name, screen)

    sittings = find_sets(Path(folder), read)
    if not sittings:
        raise OculetError(
            f"{folder} holds no labelled gaze: expected targets.csv beside a video or images/, "
            "MPIIFaceGaze's p00/p00.txt, or EYEDIAP's Data/1_A_DS_S/"
        )
    ready = [one for one in sittings if one.screen or one.camera_place_assumed]
    return ready + eyediap.with_screen([one for one in sittings if not (one.screen or one.camera_place_assumed)])
