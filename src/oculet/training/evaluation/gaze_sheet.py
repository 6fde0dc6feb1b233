"""The sheet of the frames whose gaze is furthest from the target."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from oculet.geometry.directions import Floats, angles_from_direction
from oculet.images import Image
from oculet.training.evaluation.gaze import Tracked
from oculet.training.evaluation.sheet import FOUND_COLOUR, LABEL_COLOUR, WorstFrames, tile

_ARROW_PX_PER_DEG = 1.2
_DIAL_PX = 40


def worst_gaze_frames(tracked: Sequence[Tracked]) -> WorstFrames:
    """Frames without gaze come first, and fill at most half of each sitting's share."""
    worst = WorstFrames()
    for one in tracked:
        found_deg = np.column_stack([one.recording["yaw_deg"], -one.recording["pitch_deg"]])
        expected_deg = _expected_deg(one, found_deg)
        errors_deg = np.nan_to_num(np.hypot(*(found_deg - expected_deg).T))
        errors_deg[np.flatnonzero(~one.reported)[: max(worst.capacity // 2 // len(tracked), 1)]] = np.inf
        rows = [row for row in np.argsort(-errors_deg)[: worst.capacity] if worst.wants(errors_deg[row])]
        by_frame = {int(one.sitting.frames[row]): row for row in rows}
        for frame in one.sitting.footage.frames(by_frame, grey=False) if rows else ():
            row = by_frame[frame.index]
            verdict = f"{errors_deg[row]:.1f} deg off" if one.reported[row] else one.recording["status"][row]
            arrows = partial(_draw, expected_deg[row], found_deg[row])
            place = f"{one.sitting.name} {frame.file or frame.index}"
            worst.add(errors_deg[row], tile(frame.image, arrows, place, verdict))
    return worst


def _expected_deg(one: Tracked, found_deg: Floats) -> Floats:
    """Right and down: the true ray plus the sitting's usual offset, or with no screen a line through the targets."""
    if not one.reported.any():
        return found_deg
    pitch_deg, yaw_deg = np.degrees(angles_from_direction(one.sitting.targets_mm - one.eyes_mm))
    true_deg = np.column_stack([yaw_deg, -pitch_deg])
    if np.isfinite(true_deg).any():
        return np.asarray(true_deg + np.nanmedian(found_deg - true_deg, axis=0))
    design = np.column_stack([one.sitting.targets_px, np.ones(len(found_deg))])
    return np.asarray(design @ np.linalg.lstsq(design[one.reported], found_deg[one.reported], rcond=None)[0])


def _draw(expected_deg: Floats, found_deg: Floats, image: Image, scale: float) -> None:
    """In a corner, as the camera sees the gaze: the subject's right is the picture's left."""
    image[: 2 * _DIAL_PX, : 2 * _DIAL_PX] //= 3
    for angles_deg, colour in ((expected_deg, LABEL_COLOUR), (found_deg, FOUND_COLOUR)):
        if np.isfinite(angles_deg).all():
            tip = (_DIAL_PX + angles_deg * (-1, 1) * _ARROW_PX_PER_DEG).round().astype(int).tolist()
            cv2.arrowedLine(image, (_DIAL_PX, _DIAL_PX), tip, colour, 1, cv2.LINE_AA, tipLength=0.2)
