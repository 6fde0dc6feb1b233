"""From the network's readings to one gaze direction in camera axes: which eyes count, and by how much."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from oculet.gaze.head import Head
from oculet.gaze.network import Reading
from oculet.gaze.normalise import Crops, facing
from oculet.geometry.camera import Camera

Angles = tuple[float, float]
NO_ANGLES = (math.nan, math.nan)

# An eye counts if this much of it either side of its middle is inside the frame.
EYE_REACH_MM = (11.0, 6.0)
MIN_PX_PER_MM = 0.3
# The nose hides the far eye first. The mesh understates turns: it gives a face in full profile 40 to 50 degrees.
MAX_TURN_AWAY_RAD, MAX_TURN_RAD, MAX_NOD_RAD = math.radians(36), math.radians(39), math.radians(45)
# One shut eye is a wink, and not the start of a blink, only if the other is this surely open.
WINK_MAX_CLOSED = 0.1
# The eyes' readings can sit 20 degrees apart, so weights that wobble would add noise. SDs this alike count as equal.
ALIKE_SD_RATIO = 1.25
HALF_CONFIDENCE_SD_DEG = 10.0


class Gaze(NamedTuple):
    """Angles are pitch and yaw in degrees. Pairs of eyes are the subject's right, then the left."""

    status: str
    openness: tuple[float, ...]
    confidence: float = 0.0
    eyes_used: int = 0
    angles_deg: Angles = NO_ANGLES
    sd_deg: Angles = NO_ANGLES
    eyes_deg: tuple[Angles, ...] = (NO_ANGLES, NO_ANGLES)
    lids: tuple[float, float] | None = None
    """Openness and the chance of being shut, over the eyes that show whether this is a blink."""


def eyes_in_view(head: Head, crops: Crops, camera: Camera) -> list[bool]:
    """Whether each eye is inside the frame, large enough, and turned to the camera."""
    turns = crops.head[:, :2].tolist()
    if len(turns) == 1:
        turns = [[turns[0][0], -turns[0][1]], turns[0]]
    seen = []
    for (x, y), z_mm, (pitch, yaw) in zip(
        camera.project(head.eyes_mm).tolist(), head.eyes_mm[:, 2].tolist(), turns, strict=True
    ):
        px_per_mm = camera.fx_px / z_mm
        seen.append(
            px_per_mm >= MIN_PX_PER_MM
            and min(x, camera.width_px - x) >= EYE_REACH_MM[0] * px_per_mm
            and min(y, camera.height_px - y) >= EYE_REACH_MM[1] * px_per_mm
            and -MAX_TURN_AWAY_RAD < yaw < MAX_TURN_RAD
            and abs(pitch) < MAX_NOD_RAD
        )
    return seen


def fuse(eyes: Sequence[Reading], in_view: Sequence[bool], rotation: Sequence[Sequence[float]]) -> Gaze:
    """Weigh the two eyes by their predicted variance. Their yaws must be unmirrored.

    Each eye's angles are measured from its own line to the camera, so the two agree for a target about as far away as
    the camera. They are mixed as they are, and `rotation`, of a crop between the eyes, takes the mix to camera axes.
    Mixing rays instead would add vergence to the result whenever the weights change.
    """
    visible = [
        seen and eye.hidden < 0.5 and math.isfinite(eye.pitch_rad + eye.yaw_rad)
        for eye, seen in zip(eyes, in_view, strict=True)
    ]
    openness = tuple(
        min(max(eye.openness, 0.0), 1.0) if seen else math.nan for eye, seen in zip(eyes, visible, strict=True)
    )
    closed = [eye.closed for eye, seen in zip(eyes, visible, strict=True) if seen]
    if not closed:
        return Gaze("eyes_hidden", openness)
    if max(closed) >= 0.5 and min(closed) > WINK_MAX_CLOSED:
        return Gaze("closed", openness, lids=(min(value for value in openness if value >= 0), max(closed)))

    usable = [seen and eye.closed < 0.5 for eye, seen in zip(eyes, visible, strict=True)]
    used = [eye for eye, use in zip(eyes, usable, strict=True) if use]
    pitch, pitch_sd = _weighted([(eye.pitch_rad, eye.pitch_sd_rad) for eye in used])
    yaw, yaw_sd = _weighted([(eye.yaw_rad, eye.yaw_sd_rad) for eye in used])
    sd_deg = (math.degrees(pitch_sd), math.degrees(yaw_sd))
    confidence = max((1 - eye.closed) * (1 - eye.hidden) for eye in used)
    if (spread := math.hypot(*sd_deg) / HALF_CONFIDENCE_SD_DEG) > 0:
        confidence /= 1 + spread * spread
    eyes_deg = tuple(
        to_camera_deg(eye.pitch_rad, eye.yaw_rad, rotation) if use else NO_ANGLES
        for eye, use in zip(eyes, usable, strict=True)
    )
    lids = sum(eye.openness for eye in used) / len(used), sum(eye.closed for eye in used) / len(used)
    return Gaze("ok", openness, confidence, len(used), to_camera_deg(pitch, yaw, rotation), sd_deg, eyes_deg, lids)


def gaze_from_readings(readings: Sequence[Reading], head: Head, crops: Crops, camera: Camera) -> Gaze:
    """`readings` has one entry for each eye; a crop of both eyes gives its reading twice."""
    right, left = readings
    in_view = eyes_in_view(head, crops, camera)
    if len(crops.rotations) == 2:
        between = facing(head.centre_mm.tolist(), head.rotation[:, 0].tolist())
        return fuse((Reading(right[0], -right[1], *right[2:]), left), in_view, between)
    gaze = fuse(readings, [all(in_view)] * 2, crops.rotations[0].tolist())
    if gaze.eyes_used == 1:
        return Gaze("closed" if max(right.closed, left.closed) >= 0.5 else "eyes_hidden", gaze.openness)
    sd_deg = (math.degrees(left.pitch_sd_rad), math.degrees(left.yaw_sd_rad)) if gaze.eyes_used else NO_ANGLES
    return gaze._replace(sd_deg=sd_deg, eyes_deg=(NO_ANGLES, NO_ANGLES))


def to_camera_deg(pitch_rad: float, yaw_rad: float, rotation: Sequence[Sequence[float]]) -> Angles:
    """A crop's angles in camera axes. This undoes `Crops.label_rad`, in plain floats as it runs on every frame."""
    level = math.cos(pitch_rad)
    a, b, c = level * math.sin(yaw_rad), math.sin(pitch_rad), level * math.cos(yaw_rad)
    x, y, z = (a * i + b * j + c * k for i, j, k in zip(*rotation, strict=True))
    return math.degrees(math.atan2(y, math.hypot(x, z))), math.degrees(math.atan2(x, z))


def _weighted(estimates: list[tuple[float, float]]) -> tuple[float, float]:
    """A mean by inverse variance and its standard deviation; the plain mean and NaN where there are no variances."""
    if not all(0 < sd < math.inf for _, sd in estimates):
        return sum(value for value, _ in estimates) / len(estimates), math.nan
    floor = ALIKE_SD_RATIO * min(sd for _, sd in estimates)
    weights = [max(sd, floor) ** -2 for _, sd in estimates]
    weighted = [(weight * value, weight * sd) for weight, (value, sd) in zip(weights, estimates, strict=True)]
    return sum(value for value, _ in weighted) / sum(weights), math.hypot(*(sd for _, sd in weighted)) / sum(weights)
