"""Random sittings: one person under one light before one webcam, in two poses, looking at several places."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from oculet.geometry.camera import Camera
from oculet.geometry.directions import direction_from_angles
from oculet.synthetic.heads.head import random_head
from oculet.synthetic.heads.lids import EyeState
from oculet.synthetic.heads.lighting import LIGHTS
from oculet.synthetic.heads.material import Face, Material
from oculet.synthetic.heads.render import View, head_rotation
from oculet.synthetic.heads.sheet import Array, smooth_noise
from oculet.synthetic.heads.webcam import random_webcam

POSES, SHOTS_PER_POSE = 2, 4
EYE_WIDTH_MM = 27.0
_FRAME_MM = np.array([180, 200])
_FACE_CENTRE_MM = np.array([0.0, 22.0, 10.0])
_FACE_BOUNDS_MM = np.array([[0, -55, -15], [0, 115, -15], [-70, 20, 45], [70, 20, 45], [0, 35, -45]])
_EYE_PITCH_RAD, _EYE_YAW_RAD = np.radians([-38, 26]), np.radians([-38, 38])  # how far eyes turn in the head


class Conditions(NamedTuple):
    """What errors are broken down by."""

    skin_lightness: float  # CIE L* of the portrait's cheeks
    glasses: bool
    eye_width_px: float
    head_turn_deg: float  # between the face's axis and the line to the camera
    dim: bool
    side_light: bool


@dataclass(frozen=True)
class Shot:
    """A frame that just holds the face, and the truth about it. Pairs are (subject's left, subject's right)."""

    image: Array
    camera: Camera
    face_box_px: tuple[float, float, float, float]
    directions: Array  # unit gaze vectors in camera axes
    blink: float
    gaps_mm: tuple[float, ...]
    covered: tuple[bool, ...]
    conditions: Conditions


def render_sitting(material: Material, names: Sequence[str], random: np.random.Generator) -> Iterator[Shot]:
    """POSES x SHOTS_PER_POSE shots of a person made from one of the named portraits."""
    face = material.face(names[int(random.integers(len(names)))], random)
    face = face.mirrored() if random.random() < 0.5 else face
    glasses, dim, light = random.random() < 0.5, random.random() < 0.15, LIGHTS[random.integers(len(LIGHTS))]
    head, webcam = random_head(random, face, glasses=glasses, light=light), random_webcam(random, face.skin, dim=dim)
    eye_width_px = random.uniform(15, 80 if random.random() < 0.12 else 45)
    distance_mm = random.uniform(300, 900)
    width, height = (_FRAME_MM * eye_width_px / EYE_WIDTH_MM).astype(int).tolist()
    focal_px = eye_width_px / EYE_WIDTH_MM * distance_mm
    camera = Camera(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2)
    backdrop = cv2.convertScaleAbs(smooth_noise(random, (height, width, 3), 5), alpha=25, beta=random.uniform(40, 220))
    lightness = skin_lightness(face.skin)

    pose = random.normal(0, np.radians([11, 10, 5]))
    if random.random() < 0.2:
        pose[:2] = np.radians(random.uniform((-25, -40), (25, 40)))
    for _ in range(POSES):
        pose = np.clip(pose + random.normal(0, np.radians([7, 8, 3])), np.radians(-40), np.radians(40))
        rotation = head_rotation(*pose)
        position = np.array([*random.normal(0, 4, 2), distance_mm + 10]) - rotation @ _FACE_CENTRE_MM
        view = View(head, camera, rotation, position, backdrop)
        conditions = Conditions(lightness, glasses, eye_width_px, head_turn_deg(rotation), dim, light == "side")
        bounds = view.project(_FACE_BOUNDS_MM)
        box = (*bounds.min(axis=0).tolist(), *np.ptp(bounds, axis=0).tolist())
        for lids in random_lids(random):
            target, states = _random_look(random, view)
            picture = view.draw([replace(state, **lids) for state in states])
            covered = tuple(bool(random.random() < 0.012) for _ in states)
            for eye, hide in zip(head.eyes, covered, strict=True):
                if hide:
                    _cover(picture.image, view.project(eye.centre_mm[None] - (0, 0, 12))[0], eye_width_px, face, random)
            rays = target - view.eye_centres_mm()
            rays /= np.linalg.norm(rays, axis=1, keepdims=True)
            image = webcam.capture(picture.image, random)
            yield Shot(image, camera, box, rays, lids["blink"], picture.gaps_mm, covered, conditions)


def skin_lightness(colour: Array) -> float:
    """The CIE L* of a float32 RGB colour."""
    return float(cv2.cvtColor(colour[None, None] / 255, cv2.COLOR_RGB2Lab)[0, 0, 0])


def head_turn_deg(rotation: Array) -> float:
    return float(np.degrees(np.arccos(rotation[2, 2])))


def random_gaze_rad(random: np.random.Generator) -> Array:
    """Pitch and yaw, more often below the camera than above it, as screens are."""
    return np.radians(random.normal((-8, 0), (14, 16)))


def random_lids(random: np.random.Generator) -> Iterator[dict[str, float]]:
    """The lids' fields of an `EyeState`, for each shot of one pose."""
    droop_mm, squint_mm = random.normal(0, 0.25), random.exponential(0.25) - 0.2
    for _ in range(SHOTS_PER_POSE):
        blink = 0.0 if random.random() < 0.88 else min(random.uniform(0.1, 1.2), 1)
        yield {
            "blink": blink,
            "droop_mm": droop_mm + random.normal(0, 0.35),
            "squint_mm": squint_mm + random.normal(0, 0.2),
            "smear_mm": random.uniform(0.2, 1.3) if blink > 0.4 and random.random() < 0.5 else 0.0,
        }


def eyes_reach(state: EyeState) -> bool:
    """Whether an eye can turn this far in the head."""
    return bool(
        _EYE_PITCH_RAD[0] < state.pitch_rad < _EYE_PITCH_RAD[1] and _EYE_YAW_RAD[0] < state.yaw_rad < _EYE_YAW_RAD[1]
    )


def _random_look(random: np.random.Generator, view: View) -> tuple[Array, list[EyeState]]:
    """A target that the eyes can reach."""
    while True:
        angles = random_gaze_rad(random)
        target = view.position_mm + direction_from_angles(*angles) * view.position_mm[2] * random.uniform(0.9, 1.2)
        states = view.looking_at(target)
        if all(map(eyes_reach, states)):
            return target, states


def _cover(image: Array, centre_px: Array, eye_width_px: float, face: Face, random: np.random.Generator) -> None:
    """Lay fingers, or now and then something of another colour, over an eye."""
    colour = (
        face.skin * random.uniform(0.7, 1.35)
        if random.random() < 0.75
        else random.uniform(0, 220) * random.uniform(0.7, 1.1, 3)
    )
    turn, finger_px = random.uniform(0, np.pi), eye_width_px * random.uniform(0.5, 0.75)
    along, across = np.array([np.cos(turn), np.sin(turn)]), np.array([-np.sin(turn), np.cos(turn)])
    for place in (np.arange(3) - 1 + random.uniform(-0.4, 0.4)) * finger_px:
        ends = (centre_px + across * place + np.outer([-1, 1], along) * eye_width_px * random.uniform(0.5, 1.1)).astype(
            int
        )
        for share, shade in ((1.1, random.uniform(0.5, 0.9)), (0.85, 0.92), (0.5, 1)):
            cv2.polylines(
                image,
                [ends.astype(np.int32)],
                False,
                (colour * shade).tolist(),
                max(1, round(finger_px * share)),
                cv2.LINE_AA,
            )
