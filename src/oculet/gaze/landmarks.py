"""Points of the face mesh by number. Rows are the subject's right eye, then the left."""

import math

import numpy as np

from oculet.geometry.directions import Floats

EYE_CORNERS = np.array([[33, 133], [263, 362]])  # outer, inner
UPPER_LIDS = np.array([[160, 159, 158], [387, 386, 385]])
LOWER_LIDS = np.array([[144, 145, 153], [373, 374, 380]])
EYE_OUTLINES = np.hstack([EYE_CORNERS[:, :1], UPPER_LIDS, EYE_CORNERS[:, 1:], LOWER_LIDS[:, ::-1]])
FACE_OUTLINE = np.array([10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67])


def lid_heights_mm(landmarks_px: Floats) -> tuple[float, float]:
    """How far the upper and the lower lids' middles lie above the line through the eye corners."""
    across, upper, lower = (_LID_MIX @ landmarks_px[_LID_POINTS]).tolist()
    scale = 63.0 / (math.hypot(*across) * math.hypot(*across[:2]))
    return (
        scale * (across[1] * upper[0] - across[0] * upper[1]),
        scale * (across[1] * lower[0] - across[0] * lower[1]),
    )


_LID_POINTS = np.r_[EYE_CORNERS.ravel(), UPPER_LIDS.ravel(), LOWER_LIDS.ravel()]
_LID_MIX = np.array(
    [[-0.5] * 2 + [0.5] * 2 + [0] * 12, [-0.25] * 4 + [1 / 6] * 6 + [0] * 6, [-0.25] * 4 + [0] * 6 + [1 / 6] * 6]
)
