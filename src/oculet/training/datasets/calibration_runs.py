"""Your own recordings: a video or images, the `targets.csv` that `oculet calibrate` takes, and the screen."""

from dataclasses import fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oculet.calibration import Calibration
from oculet.calibration.desk import Desk
from oculet.calibration.looks import number_showings as number_showings
from oculet.calibration.screening import TRAVEL_S
from oculet.calibration.targets import Targets, read_targets
from oculet.errors import OculetError
from oculet.files import read_json
from oculet.geometry.directions import Floats
from oculet.geometry.screen import CameraPose, Screen, on_plane
from oculet.sources import read_frames
from oculet.tables import read_table
from oculet.training.datasets.folders import children, pictures_in
from oculet.training.datasets.footage import Footage
from oculet.training.datasets.sitting import Sitting

# Eyes follow a moving target this much later.
PURSUIT_LAG_S = 0.2


def read_run(folder: Path, name: str, screen: Screen | None) -> Sitting | None:
    inside = children(folder)
    if (path := inside.get("targets.csv")) is None:
        return None
    footage = Footage.at(pictures_in(folder, ("video", "face")))
    screen = screen or _find_screen(inside)
    table = read_table(path, ("x_px", "y_px"), text=("file", "perpendicular"))
    if footage.files:
        table["frame"] = footage.frame_numbers(table, path)
    # Without a screen, targets can still be compared with one another.
    side_px = int(np.clip(np.nan_to_num(table[["x_px", "y_px"]].to_numpy(float)).max(initial=0), 100, 20_000))
    area = screen or Screen(side_px, side_px, 500, 500)
    try:
        targets = read_targets(table, area)
    except OculetError as error:
        raise OculetError(f"{path}: {error}") from error
    showings = number_showings(targets, area)
    moved = (np.diff(targets.points_px, axis=0) != 0).any(axis=1)
    moving = not footage.files and bool((moved & (np.diff(showings) == 0)).any())
    frames, rows = _match(footage, targets, showings, moving)
    if not len(frames):
        raise OculetError(f"no frame of {footage.path} falls on a target of {path}")
    targets_px = targets.points_px[rows]
    unknown = np.full((len(frames), 3), np.nan)
    return Sitting(
        name=name,
        subject=_person(name),
        footage=footage,
        stills=bool(footage.files),
        frames=frames,
        targets_px=targets_px,
        targets_mm=_seen_from_top_centre(screen, targets_px) if screen else unknown,
        eyes_mm=unknown,
        screen=screen,
        moving_target=moving,
        camera_place_assumed=True,
    )


def _person(name: str) -> str:
    """`ann-monday` and `ann/2` are both `ann`."""
    above, slash, own = name.rpartition("/")
    return above + slash + own.partition("-")[0] if "-" in own else above or own


def _find_screen(inside: dict[str, Path]) -> Screen | None:
    if path := inside.get("screen.json"):
        content, names = read_json(path), [field.name for field in fields(Screen)]
        if not (isinstance(content, dict) and set(names) <= set(content)):
            raise OculetError(f"{path} must give {', '.join(names)}")
        return Screen(*(content[name] for name in names))
    return Calibration.load(inside["calibration.json"]).screen if "calibration.json" in inside else None


def _seen_from_top_centre(screen: Screen, targets_px: Floats) -> Floats:
    return CameraPose(*Desk(screen).likely_camera_mm).to_camera_axes(on_plane(screen.to_mm(targets_px)))


def _match(
    footage: Footage, targets: Targets, showings: NDArray[np.intp], moving: bool
) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """The frames in which the eyes should be on a target, and that target's row. The gaze itself has no say."""
    if targets.by_frame and not moving:
        return np.unique(targets.start.astype(np.int64), return_index=True)
    with read_frames(footage.path, grey=True) as source:
        indices, times_s = np.array([(frame.index, frame.time_s) for frame in source]).T
    if len(times_s) < 2 or not np.isfinite(times_s).all():
        raise OculetError(f"{footage.path} has no clock, so its frames cannot be matched with these targets")
    if targets.by_frame:
        earlier = indices - round(PURSUIT_LAG_S / np.median(np.diff(times_s)))
        rows = np.searchsorted(targets.start, earlier, side="right") - 1
        on_target = targets.start[rows] == earlier
    else:
        now = np.searchsorted(targets.start, times_s, side="right") - 1
        rows = np.searchsorted(targets.start, times_s - PURSUIT_LAG_S, side="right") - 1
        began_s = targets.start[np.searchsorted(showings, showings[now])]
        ended_s = targets.end[np.searchsorted(showings, showings[now], side="right") - 1]
        on_target = (now >= 0) & (times_s >= began_s + TRAVEL_S) & (times_s < ended_s)
    return indices[on_target].astype(np.int64), rows[on_target]
