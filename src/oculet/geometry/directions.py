"""Gaze and head directions in camera axes (x right, y down, z forward), and their pitch and yaw.

Both angles are zero along -z. Pitch grows upward and yaw to the subject's right. Vectors lie along the last axis.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def direction_from_angles(pitch_rad: ArrayLike, yaw_rad: ArrayLike) -> Floats:
    """Unit vectors."""
    level = np.cos(pitch_rad)
    return -np.stack(np.broadcast_arrays(level * np.sin(yaw_rad), np.sin(pitch_rad), level * np.cos(yaw_rad)), axis=-1)


def angles_from_direction(direction: ArrayLike) -> tuple[Floats, Floats]:
    """Pitch and yaw, in radians, of vectors of any length."""
    vectors = np.asarray(direction, np.float64)
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return np.arctan2(-y, np.hypot(x, z)), np.arctan2(-x, -z)


def angle_between_deg(first: ArrayLike, second: ArrayLike) -> Floats:
    """For vectors of any length; exact for small angles too, where an arccosine is not."""
    a, b = np.asarray(first, np.float64), np.asarray(second, np.float64)
    return np.asarray(np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), np.sum(a * b, axis=-1))))
