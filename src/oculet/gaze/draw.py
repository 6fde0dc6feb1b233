"""Draws a gaze sample on its frame."""

import cv2
import numpy as np

from oculet.gaze.landmarks import EYE_OUTLINES, FACE_OUTLINE
from oculet.geometry.directions import Floats, direction_from_angles
from oculet.images import Image
from oculet.samples.gaze import GazeSample

RAY_MM = 200.0
SUBPIXEL_BITS = 4
# The first channel is what a grey image shows.
GOOD, BAD, FAINT, RAY = (120, 255, 140), (255, 110, 80), (190, 190, 190), (255, 225, 60)


def draw_gaze(image: Image, sample: GazeSample) -> None:
    """Draw in place on a grey or RGB image: the face, the eyes, and a ray from each eye that gave gaze."""
    thickness = max(1, round(max(image.shape[:2]) / 800))
    if sample.detail is not None:
        landmarks_px = sample.detail.landmarks_px
        _polylines(image, landmarks_px[FACE_OUTLINE][None], FAINT, thickness)
        _polylines(image, landmarks_px[EYE_OUTLINES], GOOD if sample.status == "ok" else BAD, thickness)
        for start, end in _fixed(_rays_px(sample)).tolist():
            cv2.arrowedLine(image, start, end, RAY, thickness + 1, cv2.LINE_AA, SUBPIXEL_BITS, 0.15)
    if sample.status != "ok":
        origin = (10 * thickness, 24 * thickness)
        text = sample.status.replace("_", " ")
        cv2.putText(image, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.6 * thickness, BAD, thickness, cv2.LINE_AA)


def _rays_px(sample: GazeSample) -> Floats:
    if sample.detail is None or sample.status != "ok":
        return np.empty((0, 2, 2))
    used = ~np.isnan([sample.right_yaw_deg, sample.left_yaw_deg]) | (sample.eyes_used == 2)
    direction = direction_from_angles(*np.radians([sample.pitch_deg, sample.yaw_deg]))
    centre_mm = np.array([sample.eye_x_mm, sample.eye_y_mm, sample.eye_z_mm])
    # No longer than half way to the camera, so that the end stays in front of it.
    start_px, end_px = sample.detail.camera.project(
        np.array([centre_mm, centre_mm + min(RAY_MM, sample.eye_z_mm / 2) * direction])
    )
    arrow_px = (end_px - start_px) * (-1 if sample.detail.mirrored else 1, 1)
    eyes_px = sample.detail.landmarks_px[EYE_OUTLINES[used]].mean(axis=1)
    return np.stack([eyes_px, eyes_px + arrow_px], axis=1)


def _polylines(image: Image, lines_px: Floats, colour: tuple[int, int, int], thickness: int) -> None:
    cv2.polylines(image, list(_fixed(lines_px)), True, colour, thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def _fixed(points_px: Floats) -> np.ndarray:
    return np.round(points_px * (1 << SUBPIXEL_BITS)).astype(np.int32)
