"""Follows a face between runs of the mesh, for a tenth of the cost, by aligning its picture rigidly in 3D.

A grid on the mean face's surface is laid on the last mesh, and the image under it is kept as a template. Gauss-Newton
steps (inverse compositional, so the Jacobian is made once) then turn, shift and scale the grid until the new image
matches. The eyes are left out, as they move by themselves.
"""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from oculet.gaze.head import face_shape
from oculet.geometry.directions import Floats
from oculet.images import Image

Singles = NDArray[np.float32]

STEP_MM = 2.5
GRID_X_MM = np.arange(-23.5, 24) * STEP_MM
GRID_Y_MM = np.arange(-11, 21) * STEP_MM
EYE_X_MM, EYE_HALF_WIDTH_MM, EYE_HALF_HEIGHT_MM = 31.5, 19.0, 13.0
# Parameters are scaled by the face's radius, so that each is a movement in mm.
RADIUS_MM = 40.0
DAMPING = 0.002

MAX_STEPS = 5
SETTLED_MM = 0.25
MAX_TURN_DEG = 6.0
# What the template leaves unexplained, as a share of its contrast: a hand, a grimace or a change of light.
MAX_MISMATCH = 0.3


class _Grid(NamedTuple):
    points_mm: Singles
    """Row, column, xyz, in head axes."""
    weights: Singles
    motions: Singles
    """How each point moves under each parameter: xyz, parameter, point."""
    placing: Floats
    """Times the landmarks, gives the least-squares affine map from the mean face to them."""


@cache
def _grid() -> _Grid:
    shape_mm, rigidity = face_shape()
    x, y = np.meshgrid(GRID_X_MM, GRID_Y_MM)
    nearness = np.exp(-((x[..., None] - shape_mm[:, 0]) ** 2 + (y[..., None] - shape_mm[:, 1]) ** 2) / 50)
    z = nearness @ shape_mm[:, 2] / nearness.sum(axis=2)
    outside_eyes = np.hypot((np.abs(x) - EYE_X_MM) / EYE_HALF_WIDTH_MM, y / EYE_HALF_HEIGHT_MM) > 1
    inside_face = np.abs(x) < 62 - np.maximum(y - 15, 0) / 2
    points_mm = np.dstack([x, y, z])
    arms = points_mm.reshape(-1, 3) / RADIUS_MM
    turns = [np.cross(axis, arms) for axis in np.eye(3)]
    shifts = [np.broadcast_to(axis, arms.shape) for axis in np.eye(3)[:2]]
    root = np.sqrt(rigidity)
    return _Grid(
        points_mm.astype(np.float32),
        (outside_eyes & inside_face).ravel().astype(np.float32),
        np.ascontiguousarray(np.transpose([*turns, *shifts, arms], (2, 0, 1)), np.float32),
        np.linalg.pinv(np.column_stack([shape_mm, np.ones(len(shape_mm))]) * root[:, None]) * root,
    )


def _sample(image: Image, placement: Floats) -> Singles:
    """The grey picture under the grid, smoothed. `placement` takes head axes to image pixels."""
    points_mm = _grid().points_mm
    # A map of one row keeps OpenCV from waking its thread pool, whose spinning costs more than the work.
    where = cv2.transform(points_mm, placement[:2]).reshape(1, -1, 2)
    patch = cv2.remap(image, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(points_mm.shape)
    return np.asarray(cv2.blur(cv2.cvtColor(patch.astype(np.float32), cv2.COLOR_RGB2GRAY), (3, 3)), np.float32)


def _placement(landmarks_px: Floats) -> Floats:
    return np.vstack([(_grid().placing @ landmarks_px).T, (0, 0, 0, 1)])


class Follower:
    """Made from one frame and its mesh; `follow` then gives the mesh's place in later frames."""

    def __init__(self, image: Image, landmarks_px: Floats) -> None:
        grid = _grid()
        self._placement = _placement(landmarks_px)
        inverse = np.linalg.inv(self._placement)
        self._landmarks_mm = landmarks_px @ inverse[:3, :3].T + inverse[:3, 3]
        sight = inverse[:3, 2]
        self._turn = np.zeros(3)

        patch = _sample(image, self._placement)
        across = cv2.Sobel(patch, cv2.CV_32F, 1, 0, ksize=1, scale=0.5 / STEP_MM).ravel()
        down = cv2.Sobel(patch, cv2.CV_32F, 0, 1, ksize=1, scale=0.5 / STEP_MM).ravel()
        # Movement along the line of sight changes nothing.
        inward = across * float(-sight[0] / sight[2]) + down * float(-sight[1] / sight[2])
        basis = np.empty((8, patch.size), np.float32)
        basis[:6] = grid.motions[0] * across + grid.motions[1] * down + grid.motions[2] * inward
        mean = float(patch.ravel() @ grid.weights / grid.weights.sum())
        basis[6], basis[7] = patch.ravel() - mean, 1
        basis *= grid.weights
        normal = (basis @ basis.T).astype(np.float64)
        self._contrast = normal[6, 6]
        self._basis = basis
        damping = np.diag([DAMPING * normal[3, 3] + 1e-3] * 6 + [1e-3, 0])
        self._solve = np.linalg.inv(normal + damping)

    def follow(self, image: Image) -> Floats | None:
        """The landmarks in this image, or None if the face has changed or moved too much to be sure of them."""
        for _ in range(MAX_STEPS):
            patch = _sample(image, self._placement).ravel() * _grid().weights
            projections = self._basis @ patch
            fitted = self._solve @ projections
            if not fitted[6] > 0.5:
                return None
            step_mm = -fitted[:6] / fitted[6]
            self._move(step_mm)
            if math.hypot(*step_mm[2:].tolist()) < SETTLED_MM:
                unexplained = float(patch @ patch) - fitted @ projections
                if unexplained > (MAX_MISMATCH * fitted[6]) ** 2 * self._contrast:
                    return None
                if math.hypot(*self._turn[:2].tolist()) > math.radians(MAX_TURN_DEG):
                    return None
                landmarks_px: Floats = self._landmarks_mm @ self._placement[:3, :3].T + self._placement[:3, 3]
                return landmarks_px
        return None

    def likeness(self, image: Image, landmarks_px: Floats) -> float:
        """The correlation between the template and the picture under another mesh."""
        weights = _grid().weights
        patch = _sample(image, _placement(landmarks_px)).ravel()
        patch = (patch - patch @ weights / weights.sum()) * weights
        return float(patch @ self._basis[6]) / math.sqrt(float(patch @ patch) * self._contrast + 1e-9)

    def _move(self, step_mm: Floats) -> None:
        turn = step_mm[:3] / RADIUS_MM
        motion = np.eye(4)
        motion[:3, :3] = cv2.Rodrigues(turn)[0] * (1 + step_mm[5] / RADIUS_MM)
        motion[:2, 3] = step_mm[3:5]
        self._placement = self._placement @ motion
        self._turn += turn
