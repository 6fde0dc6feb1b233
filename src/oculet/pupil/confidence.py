"""Whether a frame's pupil counts: the adaptive rule, and the rule in Ko's paper."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from oculet.errors import OculetError
from oculet.pupil.segmenter import Reading
from oculet.recording import Recording

MIN_VISIBLE_SHARE = 0.25
MIN_PUPIL_CHANCE = 0.5
MIN_EXPECTED_IOU = 0.5

_PAPER_WINDOW_FRAMES = 5
_MEASURES = ("x_px", "y_px", "major_px", "minor_px", "angle_deg", "area_px2", "visible_share", "diameter_mm")


class Verdict(NamedTuple):
    """A status, and the reading if it is "ok"."""

    status: str
    reading: Reading | None


def is_measurable(reading: Reading) -> bool:
    """The adaptive rule. It compares the visible area with the same frame's whole pupil, so size plays no part."""
    return (
        reading.pupil_chance > MIN_PUPIL_CHANCE
        and reading.expected_iou > MIN_EXPECTED_IOU
        and reading.visible_share > MIN_VISIBLE_SHARE
    )


def paper_visibility(areas_px2: ArrayLike) -> NDArray[np.bool_]:
    """Ko's three stages (sections 4.1 to 4.3) on one sequence's areas, in which NaN means no pupil."""
    areas = np.nan_to_num(np.asarray(areas_px2, np.float64))
    if not len(areas):
        return np.zeros(0, bool)
    reach = _PAPER_WINDOW_FRAMES // 2
    areas = np.where(areas < 0.5 * areas.mean(), 0, areas)
    labels = areas > 0.5 * sliding_window_view(np.pad(areas, reach), _PAPER_WINDOW_FRAMES).max(axis=1)
    return np.asarray(sliding_window_view(np.pad(labels, reach, "reflect"), _PAPER_WINDOW_FRAMES).sum(axis=1) > reach)


def apply_paper_rule(recording: Recording) -> Recording:
    """The recording with Ko's 0 or 1 as each eye's `confidence`, and the frames that it rejects marked closed.

    The rule's median can pass a frame that has no pupil. Such a frame gets confidence 1 and keeps its status.
    """
    if recording.kind != "pupil":
        raise OculetError("the paper's confidence rule is for pupil recordings")
    eyes = recording["eye"] if "eye" in recording else np.zeros(len(recording))
    visible = np.zeros(len(recording), bool)
    for eye in np.unique(eyes):
        visible[eyes == eye] = paper_visibility(recording["area_px2"][eyes == eye])
    status = np.where(~visible & (recording["status"] == "ok"), "closed", recording["status"])
    measures = {name: np.where(visible, recording[name], np.nan) for name in _MEASURES if name in recording}
    settings = {**recording.metadata.get("settings", {}), "confidence": "paper"}
    judged = recording.with_columns(status=status, confidence=visible.astype(np.float64), **measures)
    return judged.with_metadata(settings=settings)
