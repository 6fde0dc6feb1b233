"""Points of the face mesh by number. Rows are the subject's right eye, then the left."""

import numpy as np

from oculet.geometry.camera import Floats

EYE_CORNERS = np.array([[33, 133], [263, 362]])  # outer, inner
UPPER_LIDS = np.array([[160, 159, 158], [387, 386, 385]])
LOWER_LIDS = np.array([[144, 145, 153], [373, 374, 380]])
EYE_OUTLINES = np.hstack([EYE_CORNERS[:, :1], UPPER_LIDS, EYE_CORNERS[:, 1:], LOWER_LIDS[:, ::-1]])

# The gap between the lids as the mesh sees it, in eye widths.
SHUT_GAP, OPEN_GAP = 0.08, 0.30


def lid_openness(landmarks_px: Floats) -> Floats:
    """From 0 (shut) to 1 (open) for each eye."""
    gaps = np.linalg.norm((landmarks_px[UPPER_LIDS] - landmarks_px[LOWER_LIDS]).mean(axis=1), axis=1)
    widths = np.linalg.norm(landmarks_px[EYE_CORNERS[:, 0]] - landmarks_px[EYE_CORNERS[:, 1]], axis=1)
    openness: Floats = np.clip((gaps / widths - SHUT_GAP) / (OPEN_GAP - SHUT_GAP), 0, 1)
    return openness
