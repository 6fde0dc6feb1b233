"""Points of the face mesh by number. Rows are the subject's right eye, then the left."""

import numpy as np

EYE_CORNERS = np.array([[33, 133], [263, 362]])  # outer, inner
EYE_OUTLINES = np.array([[33, 160, 159, 158, 133, 153, 145, 144], [263, 387, 386, 385, 362, 380, 374, 373]])
FACE_OUTLINE = np.array([10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67])
