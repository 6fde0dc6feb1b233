"""Random sittings of one eye, as normalised crops: one person under one light, in two poses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from oculet.gaze.normalise import CropSpec
from oculet.geometry.directions import angles_from_direction, direction_from_angles
from oculet.synthetic.heads.glasses import random_glasses, see_glasses
from oculet.synthetic.heads.lids import EyeState
from oculet.synthetic.heads.render import head_rotation
from oculet.synthetic.heads.sheet import Array
from oculet.synthetic.heads.sittings import (
    EYE_WIDTH_MM,
    POSES,
    Conditions,
    eyes_reach,
    head_turn_deg,
    random_gaze_rad,
    random_lids,
    skin_lightness,
)
from oculet.synthetic.heads.webcam import random_webcam
from oculet.synthetic.sockets.material import EyeRegions
from oculet.synthetic.sockets.paint import Stage, paint, random_look
from oculet.synthetic.sockets.shape import gap_mm, random_socket

_FINENESS = 1.5  # painted pixels across one of the crop's
_BETWEEN_CORNERS_MM = np.array([-0.5, 1.5, -7.5])
_LEFT_EYE_MM = np.array([31.5, 0, 0])


class EyeShot(NamedTuple):
    """A left eye's crop and the truth about it. Angles are pitch and yaw in the crop's axes."""

    image: Array
    head: Array
    gaze_rad: Array
    blink: float
    gap_mm: float
    covered: bool
    conditions: Conditions


def render_eye_sitting(regions: EyeRegions, spec: CropSpec, random: np.random.Generator) -> Iterator[EyeShot]:
    """POSES x SHOTS_PER_POSE shots of a new person."""
    socket, look = random_socket(regions, random), random_look(regions, random)
    skin = np.median(look.skins[0][::8, ::8], axis=(0, 1)).astype(np.float32)
    lightness = skin_lightness(skin)
    glasses, dim = random_glasses(random) if random.random() < 0.4 else None, random.random() < 0.1
    webcam = random_webcam(random, skin, dim=dim)
    eye_width_px = random.uniform(18, 45) if random.random() < 0.65 else random.uniform(45, 90)
    size = np.array([spec.width_px, spec.height_px])
    width, height = np.round(size * _FINENESS).astype(int).tolist()
    camera_size = np.round(size * spec.mm_per_px * eye_width_px / EYE_WIDTH_MM).astype(int).tolist()
    px_per_mm, centre_mm = _FINENESS / spec.mm_per_px, _BETWEEN_CORNERS_MM + random.normal(0, (0.5, 0.7, 1.2))
    # The face mesh understates turns.
    pose_gain = random.uniform(0.75, 1.05)
    pose = (
        random.normal(0, np.radians(11), 2)
        if random.random() < 0.6
        else np.radians(random.uniform((-30, -40), (30, 40)))
    )
    for _ in range(POSES):
        pose = np.clip(pose + random.normal(0, np.radians([7, 8])), np.radians(-42), np.radians(42))
        for lids in random_lids(random):
            now = pose + random.normal(0, np.radians(2), 2)
            rotation = head_rotation(*now)
            origin_px = (np.array([width, height]) - 1) / 2 - rotation[:2] @ centre_mm * px_per_mm
            stage = Stage((height, width), px_per_mm, rotation, origin_px)
            # The screen's content changes, and its reflection with it.
            glasses = glasses.with_new_glare(random) if glasses and random.random() < 0.3 else glasses
            whole_head = replace(stage, origin_px=stage.project(-_LEFT_EYE_MM))
            layer = glasses and see_glasses(glasses, whole_head.project, stage.shape, -rotation[2])
            turn_deg = head_turn_deg(rotation)
            conditions = Conditions(lightness, bool(glasses), eye_width_px, turn_deg, dim, abs(look.lamps[0, 0]) > 0.7)
            gaze_rad, state = _random_gaze(random, rotation, lids)
            posed_mm = socket.posed(state)
            picture = paint(regions, posed_mm, look, state, stage)
            picture = cv2.resize(layer.over(picture) if layer else picture, camera_size, interpolation=cv2.INTER_AREA)
            picture = webcam.capture(cv2.convertScaleAbs(picture), random)
            shrinking = cv2.INTER_AREA if camera_size[0] > spec.width_px else cv2.INTER_LINEAR
            crop = cv2.resize(picture, size.tolist(), interpolation=shrinking)
            head = np.array([*now * pose_gain, 1])
            yield EyeShot(crop, head, gaze_rad, state.blink, gap_mm(posed_mm), False, conditions)


def _random_gaze(random: np.random.Generator, rotation: Array, lids: dict[str, float]) -> tuple[Array, EyeState]:
    while True:
        gaze_rad = random_gaze_rad(random)
        state = EyeState(*map(float, angles_from_direction(direction_from_angles(*gaze_rad) @ rotation)), **lids)
        if eyes_reach(state):
            return gaze_rad, state
