"""EYEDIAP (Funes Mora, Monay and Odobez 2014): a folder for each session, such as `Data/1_A_DS_S/`, with its VGA video.

A session's name gives the person, the day, the target (discrete or continuous on a screen, or floating) and whether the
head is static or mobile. Its tables have a header line, then a frame number and values in metres, with semicolons.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from oculet.geometry.directions import Floats
from oculet.geometry.screen import Screen
from oculet.training.datasets.footage import Footage
from oculet.training.datasets.published import camera_from, published_as
from oculet.training.datasets.sitting import Sitting

NAME = "EYEDIAP"
_SESSION = re.compile(r"(\d+)_[AB]_(DS|CS|FT)_([SM])")
_STATES = Path("Annotations", "GazeState", "GazeStateExport", "Data")


def read_session(folder: Path, name: str) -> Sitting | None:
    session = _SESSION.fullmatch(folder.resolve().name)
    if session is None or not (folder / "rgb_vga.mov").exists():
        return None
    person, target, head = session.groups()
    with published_as(folder / "rgb_vga_calibration.txt", NAME) as path:
        text = re.sub(r"\[\w+\]|;", " ", path.read_text(encoding="utf-8-sig"))
        size, matrix, rotation, position = np.split(np.array(text.split(), float), [2, 11, 20])
        camera = camera_from(matrix.reshape(3, 3), int(size[0]), int(size[1]))
        position = position.reshape(3)

    def to_camera_mm(world_m: Floats) -> Floats:
        return np.asarray(1000 * (world_m - position) @ rotation.reshape(3, 3))

    eyes = _read_rows(folder / "eye_tracking.txt", 19)
    floating = target == "FT"
    shown = (
        _read_rows(folder / "ball_tracking.txt", 10) if floating else _read_rows(folder / "screen_coordinates.txt", 6)
    )
    frames = np.array(sorted((eyes.keys() & shown.keys()) - _not_looking(folder)), np.int64)
    if not len(frames):
        return None
    eye_rows, shown_rows = (np.array([rows[frame] for frame in frames.tolist()]) for rows in (eyes, shown))
    targets_mm = to_camera_mm(shown_rows[:, -3:])
    # Public readers take the screen's points as already in camera axes. Only one reading puts it beside the camera.
    if not floating and np.abs(1000 * shown_rows[:, -1]).mean() < np.abs(targets_mm[:, 2]).mean():
        targets_mm = 1000 * shown_rows[:, -3:]
    return Sitting(
        name=name,
        subject=person,
        footage=Footage(folder / "rgb_vga.mov"),
        stills=False,
        frames=frames,
        targets_px=np.full((len(frames), 2), np.nan) if floating else shown_rows[:, :2],
        targets_mm=targets_mm,
        eyes_mm=to_camera_mm(eye_rows[:, -6:].reshape(-1, 2, 3).mean(axis=1)),
        camera=camera,
        moving_target=target == "CS",
        still_head=head == "S",
    )


def with_screen(sessions: Sequence[Sitting]) -> list[Sitting]:
    """Give the screen sessions the screen that their targets reveal: its pixel size, and their extent as its size."""
    on_screen = [one for one in sessions if np.isfinite(one.targets_px).all()]
    sizes_mm = []
    for one in on_screen:
        design = np.column_stack([one.targets_px, np.ones(len(one.frames))])
        steps_mm, _, rank, _ = np.linalg.lstsq(design, one.targets_mm, rcond=None)
        sizes_mm += [np.linalg.norm(steps_mm[:2], axis=1)] * int(rank == 3)
    if not sizes_mm:
        return list(sessions)
    shown_px = np.concatenate([one.targets_px for one in on_screen])
    size_px = np.ceil(shown_px.max(axis=0) + shown_px.min(axis=0).clip(0))
    screen = Screen(*size_px.tolist(), *(size_px * np.median(sizes_mm, axis=0)).tolist())
    return [replace(one, screen=screen) if np.isfinite(one.targets_px).all() else one for one in sessions]


def _read_rows(path: Path, width: int) -> dict[int, Floats]:
    """By frame. A row is short, or has a zero position, where tracking failed or no target was shown."""
    with published_as(path, NAME):
        lines = path.read_text(encoding="utf-8-sig").splitlines()[1:]
        rows = [np.array(line.replace(";", " ").split(), float) for line in lines]
        whole = [row for row in rows if len(row) == width]
        if not whole:
            raise ValueError("no row has the published width")
        return {int(row[0]): row[1:] for row in whole if np.isfinite(row).all() and row[-3:].any() and row[1:3].any()}


def _not_looking(folder: Path) -> set[int]:
    """The frames that the set's own annotations, where present, mark as a blink or a distraction."""
    folder = folder.resolve()
    path = folder.parent.parent / _STATES / folder.name / "gaze_state.txt"
    if not path.exists():
        return set()
    with published_as(path, NAME):
        rows = [line.split() for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
        return {int(row[0]) for row in rows if row[1] != "OK"}
