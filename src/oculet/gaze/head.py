"""Head pose and 3D eye positions from the face mesh."""

import math
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from oculet.gaze.landmarks import EYE_CORNERS
from oculet.geometry.camera import Camera
from oculet.geometry.directions import Floats


class Head(NamedTuple):
    rotation: Floats
    """Head axes to camera axes: the identity for an upright face that looks along the camera's -z axis."""
    eyes_mm: Floats
    """The point between each eye's corners, in camera axes: the subject's right eye, then the left."""

    @property
    def centre_mm(self) -> Floats:
        centre: Floats = (self.eyes_mm[0] + self.eyes_mm[1]) / 2
        return centre

    @property
    def angles_deg(self) -> tuple[float, float, float]:
        """Pitch (up), yaw (to the subject's right) and roll (towards the subject's right shoulder)."""
        (_, _, back_x), (across_y, down_y, back_y), (_, _, back_z) = self.rotation.tolist()
        angles = math.asin(back_y), math.atan2(back_x, back_z), math.atan2(-across_y, down_y)
        return math.degrees(angles[0]), math.degrees(angles[1]), math.degrees(angles[2])


@cache
def face_shape() -> tuple[Floats, Floats]:
    """The mean face in mm, in head axes, and how much each point counts in a pose fit."""
    with (files("oculet") / "models" / "face-shape.csv").open() as file:
        table = np.loadtxt(file, delimiter=",", skiprows=1)
    return table[:, :3], table[:, 3] / table[:, 3].sum()


def lift(landmarks_px: Floats, camera: Camera) -> Floats:
    """The mesh in camera axes, shrunk to a distance of 1. The mesh gives depth along the line of sight, in pixels."""
    rays = camera.rays(landmarks_px[:, :2])
    sight = rays.mean(axis=0)
    length = math.hypot(*sight)
    depth_px = landmarks_px[:, 2] - landmarks_px[:, 2].mean()
    # Off the axis a pixel spans a smaller angle: by the length squared radially, and by the length across.
    depth = 1 + depth_px / (camera.fx_px * length**1.5)
    points: Floats = rays * (depth * length / (rays @ sight))[:, None]
    return points


def fit_similarity(shape: Floats, points: Floats, weights: Floats) -> tuple[Floats, float]:
    """The rotation and scale that best carry `shape` onto `points`, for weights that sum to 1."""
    centred = shape - weights @ shape
    weighted = centred * weights[:, None]
    left, strengths, right = np.linalg.svd(points.T @ weighted)
    if np.linalg.det(left @ right) < 0:
        left[:, 2] *= -1
        strengths[2] *= -1
    return left @ right, float(strengths.sum() / np.vdot(weighted, centred))


def estimate_head(landmarks_px: Floats, camera: Camera) -> Head:
    """Distance rests on the face being of average size; directions do not."""
    shape_mm, weights = face_shape()
    points = lift(landmarks_px, camera)
    rotation, scale = fit_similarity(shape_mm, points, weights)
    return Head(rotation, points[EYE_CORNERS].mean(axis=1) / scale)
