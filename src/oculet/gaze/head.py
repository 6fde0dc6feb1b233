"""Head pose and 3D eye positions from the face mesh."""

import math
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import cv2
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
    # One row for each axis: NumPy is several times slower along a short last axis.
    rays = camera.rays(landmarks_px[:, :2]).T
    depth_px = landmarks_px[:, 2]
    sight = rays.sum(axis=1) / len(depth_px)
    length = math.hypot(*sight.tolist())
    # Off the axis a pixel spans a smaller angle: by the length squared radially, and by the length across.
    gain = 1 / (camera.fx_px * math.sqrt(length))
    depth = depth_px * gain + (length - gain * depth_px.sum() / len(depth_px))
    points: Floats = (rays * (depth / (sight @ rays))).T
    return points


def fit_similarity(correlation: Floats) -> tuple[Floats, float]:
    """The rotation and scale that best carry a shape onto some points, from `points.T @ fitting_weights(shape)`."""
    strengths, left, right = cv2.SVDecomp(correlation)
    if cv2.determinant(correlation) < 0:
        left[:, 2] *= -1
        strengths[2] *= -1
    return np.asarray(left @ right, np.float64), float(strengths.sum())


def fitting_weights(shape: Floats, weights: Floats) -> Floats:
    """The part of a weighted least-squares fit that depends on the shape alone."""
    centred = shape - np.average(shape, axis=0, weights=weights)
    weighted = centred * weights[:, None]
    return weighted / float(np.vdot(weighted, centred))


@cache
def _pose_terms() -> tuple[Floats, Floats]:
    """Weights that give the pose fit's correlation and centroid in one product, and the eyes from that centroid."""
    shape_mm, rigidity = face_shape()
    eyes_mm = shape_mm[EYE_CORNERS].mean(axis=1) - rigidity @ shape_mm
    return np.column_stack([fitting_weights(shape_mm, rigidity), rigidity]), eyes_mm


def estimate_head(landmarks_px: Floats, camera: Camera) -> Head:
    """Distance rests on the face being of average size; directions do not.

    The eyes are the fitted mean face's. The mesh's own eye corners slide up and down with the iris, so crops centred
    on them would hide part of the eye's movement.
    """
    weights, eyes_mm = _pose_terms()
    sums = lift(landmarks_px, camera).T @ weights
    rotation, scale = fit_similarity(sums[:, :3])
    return Head(rotation, eyes_mm @ rotation.T + sums[:, 3] / scale)
