"""Draws a gaze sample on its frame."""

import math

import cv2
import numpy as np

from oculet.gaze.landmarks import EYE_OUTLINES, FACE_OUTLINE
from oculet.geometry.directions import Floats, direction_from_angles
from oculet.images import Image
from oculet.samples.gaze import GazeDetail, GazeSample

# A ray is drawn for this share of the way to the camera.
RAY_SHARE = 0.3
SUBPIXEL_BITS = 4
# The first channel is what a grey image shows.
GOOD, BAD, FAINT, RAY = (120, 255, 140), (255, 110, 80), (190, 190, 190), (255, 225, 60)


def draw_gaze(image: Image, sample: GazeSample) -> None:
    """Draw in place on a grey or RGB image: the face, the eyes, and a ray from each eye that gave gaze."""
    thickness = max(1, round(max(image.shape[:2]) / 800))
    if sample.detail is not None:
        landmarks_px = sample.detail.landmarks_px
        _outline(image, landmarks_px[FACE_OUTLINE], FAINT, thickness)
        for outline_px, yaw_deg in zip(
            landmarks_px[EYE_OUTLINES], (sample.right_yaw_deg, sample.left_yaw_deg), strict=True
        ):
            used = sample.eyes_used == 2 or math.isfinite(yaw_deg)
            _outline(image, outline_px, GOOD if used else BAD, thickness)
            if used:
                start, end = _fixed(outline_px.mean(axis=0) + _arrow_px(sample, sample.detail)).tolist()
                cv2.arrowedLine(image, start, end, RAY, thickness + 1, cv2.LINE_AA, SUBPIXEL_BITS, 0.15)
    if sample.status != "ok":
        origin = (10 * thickness, 24 * thickness)
        text = sample.status.replace("_", " ")
        cv2.putText(image, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.6 * thickness, BAD, thickness, cv2.LINE_AA)


def _arrow_px(sample: GazeSample, detail: GazeDetail) -> Floats:
    """The ray's start and end as the camera sees them, relative to its start."""
    direction = direction_from_angles(*np.radians([sample.pitch_deg, sample.yaw_deg]))
    start_mm = np.array([sample.eye_x_mm, sample.eye_y_mm, sample.eye_z_mm])
    ends_px = detail.camera.project(np.array([start_mm, start_mm + RAY_SHARE * sample.eye_z_mm * direction]))
    arrow_px: Floats = (ends_px - ends_px[0]) * (-1 if detail.mirrored else 1, 1)
    return arrow_px


def _outline(image: Image, points_px: Floats, colour: tuple[int, int, int], thickness: int) -> None:
    cv2.polylines(image, [_fixed(points_px)], True, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def _fixed(points_px: Floats) -> np.ndarray:
    return np.round(points_px * (1 << SUBPIXEL_BITS)).astype(np.int32)
