"""Paint one eye: skin pulled by the lids, the eyeball behind them, reflections and lashes."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from oculet.synthetic.heads.lids import COLUMNS_MM, EyeState, LidHabit, Lids, columns_of, place_lids, pull_skin
from oculet.synthetic.heads.sheet import Array, mix, ramp, sample, smooth_noise, tinted

EYEBALL_RADIUS_MM = 12.0
_CORNEA_RADIUS_MM = 7.8
_BALL_PX = 80


@dataclass(frozen=True)
class EyeLook:
    """What both of a person's eyes look like."""

    ball: Array  # RGB of the eyeball seen along its axis
    iris_depth_mm: float  # from the centre of rotation to the iris
    lid_colour: Array
    rim_colour: Array  # the wet edge of the lids
    fresh_lid: float  # how far unfolded lid skin replaces the portrait's crease
    lid_shadow: float
    lid_shadow_mm: float
    corner_shadow: float
    inner_shadow: float  # how much darker the sclera is towards the nose than towards the temple
    lashes: Array  # (lash, [place along the lid, length in mm, elevation in rad, sideways lean])
    lash_opacity: float
    fringe: Array  # RGB share of light that the lashes take away as a soft band along the lid
    fringe_mm: float
    glints: Array  # (glint, [direction x, y, z in head axes, half width, half height in mm, brightness])


@dataclass(frozen=True)
class Eye:
    """One eye of one person."""

    centre_mm: Array
    curves: Array  # the portrait's lids
    shading: Array  # RGB factors from the portrait's sclera: rows from lid to lid, columns at COLUMNS_MM
    habit: LidHabit
    look: EyeLook


@dataclass(frozen=True)
class EyePatch:
    """The rays through a small window around an eye. They do not change with gaze."""

    x_mm: Array  # where each meets the skin, from the eyeball's centre
    y_mm: Array
    rays: Array  # (height, width, [x at z = 0, y at z = 0, dx/dz, dy/dz]), likewise
    ball_mm: Array  # (height, width, xyz) where each meets the eyeball, or passes closest to it
    light: Array
    towards_camera: Array
    project: Callable[[Array], Array]  # points from the eyeball's centre to the window's pixels
    px_per_mm: float


def ball_texture(
    random: np.random.Generator, sclera: Array, iris: Array, iris_radius_mm: float, pupil_radius_mm: float
) -> Array:
    """An eyeball's front: pupil, iris with a darker ring, and a sclera that reddens outward."""
    axis = ((np.arange(_BALL_PX, dtype=np.float32) + 0.5) / _BALL_PX * 2 - 1) * EYEBALL_RADIUS_MM
    radius = np.hypot(axis[None, :], axis[:, None] * random.uniform(1.0, 1.06))
    mottle = smooth_noise(random, radius.shape, 20)
    ring = 1 - random.uniform(0.1, 0.55) * ramp(radius, iris_radius_mm - 1.4, iris_radius_mm - 0.3)
    pupil = ramp(np.hypot(axis[None, :], axis[:, None]), pupil_radius_mm - 0.2, pupil_radius_mm + 0.2)
    inner = tinted(ring * (1 + 0.1 * mottle) * pupil, iris) + tinted(1 - pupil, np.minimum(iris, random.uniform(8, 28)))
    veins = ramp(radius, 7, 12) * (1 + 0.5 * mottle) * random.uniform(0, 1)
    outer = (1 - tinted(veins, np.array([0.06, 0.22, 0.22]))) * sclera.astype(np.float32)
    soft_mm = random.uniform(0.2, 0.6)
    return mix(inner, outer, ramp(radius, iris_radius_mm - soft_mm, iris_radius_mm + soft_mm))


def gaze_axes(state: EyeState) -> Array:
    """Rows: the eyeball's own x and y, and the direction that it looks in."""
    sin_p, cos_p, sin_y, cos_y = (
        np.sin(state.pitch_rad),
        np.cos(state.pitch_rad),
        np.sin(state.yaw_rad),
        np.cos(state.yaw_rad),
    )
    rows = [[cos_y, 0, -sin_y], [-sin_p * sin_y, cos_p, -sin_p * cos_y], [-cos_p * sin_y, -sin_p, -cos_p * cos_y]]
    return np.array(rows, np.float32)


def paint_eye(eye: Eye, texture: Array, patch: EyePatch, state: EyeState) -> tuple[Array, Lids]:
    """The window's float32 RGB picture, and the lids as drawn."""
    look, lids = eye.look, place_lids(eye.curves, eye.habit, state)
    x = patch.x_mm - lids.sideways[columns_of(patch.x_mm)] * ramp(np.abs(patch.y_mm), 16, 7)
    source_y, fresh, above, below = pull_skin(lids, x, patch.y_mm)
    skin = sample(texture, x + float(eye.centre_mm[0]), source_y + float(eye.centre_mm[1]))
    skin = cv2.cvtColor(skin, cv2.COLOR_RGBA2RGB).astype(np.float32)
    skin = mix(skin, tinted(1 - 0.2 * (x / 13) ** 2, look.lid_colour), fresh * look.fresh_lid)

    gap = np.maximum(-above - below, 1e-3)
    opening = ramp(np.maximum(above, below), 0.25, -0.3) * ramp(gap, 0, 0.8)
    row = above / gap * (1 - len(eye.shading))
    shading = cv2.remap(eye.shading, x * 2 + 48, row, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    picture = mix(skin, _eyeball(eye, patch, lids, gaze_axes(state), -above) * shading, opening)
    shade = _lashes(eye, patch, lids) * (-look.lash_opacity / 255) + 1
    picture *= cv2.merge([shade] * 3) * (1 - tinted(_fringe(eye, patch, lids, x, above), look.fringe))
    if state.smear_mm:
        picture = cv2.GaussianBlur(picture, (1, 0), 1, sigmaY=state.smear_mm * patch.px_per_mm)
    return picture * patch.light, lids


def _fringe(eye: Eye, patch: EyePatch, lids: Lids, x_mm: Array, above_mm: Array) -> Array:
    """At a webcam's resolution lashes merge into a band, which hangs lower as the lid turns down."""
    outward, look = float(np.sign(eye.centre_mm[0])), eye.look
    length_mm, elevation = look.lashes[:, 1:3].mean(axis=0).tolist()
    turned_rad = max(float(lids.unfolded.max()), 0) / 10
    droop = turned_rad - elevation - 0.15 - float(patch.towards_camera[1])
    hang_mm = max(0.3, 0.9 * length_mm * float(np.sin(droop)))
    along = ramp(COLUMNS_MM * outward, -14, -3) * ramp(COLUMNS_MM * outward, 13 + look.fringe_mm, 10)
    band: Array = ramp(above_mm, look.fringe_mm + turned_rad, 0.2) * ramp(above_mm, -hang_mm - 0.7, -0.4 * hang_mm)
    band *= along[columns_of(x_mm)] * min(1 + turned_rad, 0.8 / float(look.fringe.max()))
    return band


def _eyeball(eye: Eye, patch: EyePatch, lids: Lids, axes: Array, under_lid_mm: Array) -> Array:
    look = eye.look
    # The iris is a flat disc. The cornea's refraction lifts it to about the plane of its own rim.
    start_x, start_y, slope_x, slope_y = cv2.split(patch.rays)
    gaze_x, gaze_y, gaze_z = axes[2].tolist()
    facing = np.minimum(slope_x * gaze_x + slope_y * gaze_y + gaze_z, -0.05)
    z = (look.iris_depth_mm - start_x * gaze_x - start_y * gaze_y) / facing
    on_disc = cv2.transform(cv2.merge([start_x + slope_x * z, start_y + slope_y * z, z]), axes[:2])
    through_cornea = cv2.transform(patch.ball_mm, axes[2:]) > look.iris_depth_mm
    place = cv2.copyTo(on_disc, through_cornea.view(np.uint8), cv2.transform(patch.ball_mm, axes[:2]))
    place = place * (_BALL_PX / 2 / EYEBALL_RADIUS_MM) + (_BALL_PX - 1) / 2
    colour = cv2.remap(look.ball, place, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    # A ray that slips under a lid meets the lid's wet edge first.
    ball_x, ball_y = patch.ball_mm[..., 0], patch.ball_mm[..., 1]
    column = columns_of(ball_x - lids.sideways[columns_of(ball_x)])
    rim = ramp(np.maximum(lids.upper[column] - ball_y, ball_y - lids.lower[column]), 0.1, 0.6)
    colour = mix(colour, tinted(np.ones_like(rim), look.rim_colour), rim)

    shade = 1 - look.lid_shadow * ramp(under_lid_mm, look.lid_shadow_mm, 0)
    shade *= 1 - look.corner_shadow * ramp(np.abs(patch.x_mm), 4, 13)
    shade *= 1 + look.inner_shadow * float(np.sign(eye.centre_mm[0])) / 12 * patch.x_mm
    shine = np.zeros_like(shade)
    cornea = axes[2] * (look.iris_depth_mm - 5.1)
    for *direction, half_width, half_height, brightness in look.glints.tolist():
        halfway = direction + patch.towards_camera
        halfway /= np.linalg.norm(halfway)
        spot = cornea + _CORNEA_RADIUS_MM * halfway if halfway @ axes[2] > 0.66 else EYEBALL_RADIUS_MM * halfway
        centre = (patch.project(spot[None])[0] * 16).astype(int).tolist()
        size = [round(half * patch.px_per_mm * 16) for half in (half_width, half_height)]
        cv2.ellipse(shine, centre, size, 0, 0, 360, (brightness,), -1, cv2.LINE_8, 4)
    lit: Array = colour * cv2.merge([shade] * 3) + cv2.merge([cv2.blur(shine, (2, 2))] * 3)
    return lit


def _lashes(eye: Eye, patch: EyePatch, lids: Lids) -> Array:
    """The upper lashes stand out from the lid, so they hang over the eye when it looks down or is seen from above."""
    along, length, elevation, lean = eye.look.lashes.T
    outward = float(np.sign(eye.centre_mm[0]))
    x = outward * (along * 11.5 - 0.5)
    y = np.interp(x, COLUMNS_MM, lids.upper) - 0.4
    root = np.column_stack([x, y, -np.sqrt(np.maximum(14.2**2 - x**2 - y**2, 30))])
    elevation = elevation - np.interp(x, COLUMNS_MM, lids.unfolded) / 11
    mask = np.zeros(patch.x_mm.shape, np.uint8)
    draw_lashes(mask, patch.project(lash_points_mm(root, length, elevation, lean + x / 30, 0.6)), 255, 110)
    return cv2.GaussianBlur(mask, (3, 3), 0.7).astype(np.float32)


def lash_points_mm(roots_mm: Array, length_mm: Array, elevation_rad: Array, lean: Array, curl_rad: float) -> Array:
    """Three rows for each lash: its root, its middle, where it curls, and its tip."""
    points = [roots_mm]
    for angle_rad in (elevation_rad, elevation_rad + curl_rad):
        step = np.column_stack([lean, -np.sin(angle_rad), -np.cos(angle_rad)])
        points.append(points[-1] + step * length_mm[:, None] / 2)
    return np.stack(points, axis=1).reshape(-1, 3)


def draw_lashes(mask: Array, points_px: Array, root_level: float, tip_level: float) -> None:
    """Draw projected `lash_points_mm` in place."""
    strokes = (points_px * 16).astype(np.int32).reshape(-1, 3, 2)
    cv2.polylines(mask, list(strokes), False, (tip_level,), 1, cv2.LINE_8, 4)
    cv2.polylines(mask, list(strokes[:, :2].copy()), False, (root_level,), 1, cv2.LINE_8, 4)
