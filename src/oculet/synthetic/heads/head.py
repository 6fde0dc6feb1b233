"""A person ready to draw: a face, two eyes, perhaps glasses, and the light on them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from oculet.synthetic.heads.eyes import Eye, EyeLook, ball_texture
from oculet.synthetic.heads.glasses import Glasses, random_glasses
from oculet.synthetic.heads.lids import COLUMNS_MM, LidHabit, portrait_curves
from oculet.synthetic.heads.lighting import dark_sockets, even_light, random_light
from oculet.synthetic.heads.material import Face
from oculet.synthetic.heads.sheet import BACK_MM, Array, grid_mm, ramp

_LASHES = 44


@dataclass(frozen=True)
class Head:
    """Everything about a person that stays the same from frame to frame."""

    texture: Array
    depth_mm: Array
    light: Array
    eyes: tuple[Eye, ...]
    glasses: Glasses | None = None


def typical_head(face: Face, *, glasses: bool = False) -> Head:
    """The portrait's own eyes and light, with average lids."""
    random = np.random.default_rng(0)
    sclera, iris = _eye_colours(face)
    look = replace(
        _random_look(random, face),
        ball=ball_texture(random, sclera, iris, float(face.irises_mm[:, 2].mean()), 1.9),
        iris_depth_mm=10.3,
        fresh_lid=0.8,
        lid_shadow=0.15,
        lid_shadow_mm=2.2,
        corner_shadow=0.05,
        inner_shadow=0.0,
        lash_opacity=0.35,
        fringe=np.array([0.3, 0.35, 0.35]),
        fringe_mm=1.4,
        glints=np.array([[0.3, -0.3, -0.9, 0.4, 0.35, 170]]),
    )
    eyes = tuple(_eye(face, side, np.zeros(2), LidHabit(), look) for side in (0, 1))
    depth = _seat_eyes(face.depth_mm, eyes, 13.0, 8.5)
    return Head(face.texture, depth, even_light(), eyes, random_glasses(random) if glasses else None)


def random_head(random: np.random.Generator, face: Face, *, glasses: bool, light: str) -> Head:
    """A new person made from a portrait: other eye shape, eye colour, lid habits, eye depth and light."""
    look = _random_look(random, face)
    narrow = random.random() < 0.3
    habit = LidHabit(
        upper_drop_mm=random.normal(0.8, 0.5) if narrow else random.normal(-0.2, 0.5),
        lower_rise_mm=random.normal(0.3, 0.4) if narrow else random.normal(-0.15, 0.35),
        slant=random.normal(0.03 if narrow else 0, 0.035),
        inner_fold_mm=random.uniform(0, 3.5) if narrow else random.normal(0, 0.5),
        outer_reach_mm=random.normal(0.7 if narrow else 0, 0.6),
        corner_drop_mm=random.normal(0, 0.4),
        upper_gain=random.uniform(0.75, 1.08),
        lower_gain=random.uniform(0.25, 0.58),
        corner_gain=random.uniform(0.02, 0.22),
        sideways_gain=random.uniform(0, 0.12),
        crease_mm=random.uniform(2.5, 4.5),
        blink_rise=random.uniform(0.02, 0.3),
    )
    eyes = tuple(_eye(face, side, random.normal(0, 0.1, 2), habit, look) for side in (0, 1))
    _, y = grid_mm(1)
    # People hold their heads differently for a portrait, and eyes sit deeper in some faces than in others.
    depth = face.depth_mm * random.uniform(0.85, 1.1) + y * random.normal(0, 0.05) + random.normal(0.5, 1.8)
    depth = _seat_eyes(depth, eyes, random.uniform(12.5, 13.6), random.uniform(7, 10))
    lit = random_light(random, depth, light) * dark_sockets(random)
    return Head(face.texture, depth, lit, eyes, random_glasses(random) if glasses else None)


def _eye(face: Face, side: int, offset_mm: Array, habit: LidHabit, look: EyeLook) -> Eye:
    """The sitter looked into the camera, so the eyeball's centre lies straight behind the pupil."""
    centre = face.irises_mm[side, :2] + offset_mm
    curves = portrait_curves(face.lids_mm[side] - centre)
    upper, lower, _ = curves
    rows_mm = upper + np.linspace(0, 1, 12)[:, None] * (lower - upper)
    opening = face.colour_at(COLUMNS_MM + centre[0], rows_mm + centre[1]).reshape(*rows_mm.shape, 3)
    # The sclera behind the iris is bridged from its two sides.
    reach = round((face.irises_mm[side, 2] + 1.0) * 2)
    first, last = len(COLUMNS_MM) // 2 - reach, len(COLUMNS_MM) // 2 + reach
    opening[:, first : last + 1] = np.linspace(opening[:, first], opening[:, last], 2 * reach + 1, axis=1)
    shading = np.minimum(cv2.GaussianBlur(opening, (3, 3), 0.7) / _eye_colours(face)[0], 1.1).astype(np.float32)
    return Eye(np.array([*centre, 0.0]), curves, shading, habit, look)


def _eye_colours(face: Face) -> tuple[Array, Array]:
    """The portrait's sclera and iris."""
    x, y, radius = face.irises_mm.T[:, :, None]
    sclera = face.colour_at(x + (radius + 1.5) * np.array([-1.1, -1, 1, 1.1]), y + 1.5)
    iris = face.colour_at(x + np.array([-3.5, -2.5, 0, 2.5, 3.5]), y + np.array([1, 2.5, 3.3, 2.5, 1]))
    return np.percentile(sclera, 75, axis=0), np.median(iris, axis=0)


def _random_look(random: np.random.Generator, face: Face) -> EyeLook:
    sclera, iris = _eye_colours(face)
    # Under room light, and through a webcam, the sclera is often no brighter than the skin.
    sclera = (sclera + random.uniform(0, 0.7) * (face.skin - sclera)) * random.uniform(0.75, 1.3)
    iris = (
        iris * random.uniform(0.6, 1.55) if random.random() < 0.7 else np.array([1.3, 1, 0.85]) * random.uniform(16, 55)
    )
    radius_mm = float(face.irises_mm[:, 2].mean()) * random.uniform(0.95, 1.07)
    x, y, _ = face.irises_mm.T[:, :, None]
    lid = np.median(face.colour_at(x + np.array([-4, 0, 4, -4, 0, 4]), y + np.repeat([-10.5, 12], 3)), axis=0)
    along = np.linspace(-0.85, 1, _LASHES) + random.normal(0, 0.02, _LASHES)
    lashes = np.column_stack(
        [
            along,
            random.uniform(4, 10) * (1 - 0.5 * (along - 0.25) ** 2) * random.uniform(0.6, 1.1, _LASHES),
            random.normal(random.uniform(-0.35, 0.35), 0.15, _LASHES),
            random.normal(0, 0.15, _LASHES),
        ]
    )
    glints = []
    for _ in range(random.choice([0, 1, 1, 2, 3])):
        direction = np.array([random.normal(0, 0.6), random.normal(-0.1, 0.5), -1])
        size = random.uniform(0.15, 0.6, 2) if random.random() < 0.6 else random.uniform((0.6, 0.4), (1.6, 1.1))
        glints.append(
            [*direction / np.linalg.norm(direction), *size, random.uniform(20, 220 if size[0] < 0.6 else 110)]
        )
    return EyeLook(
        ball=ball_texture(random, sclera, iris, radius_mm, random.uniform(1.2, 3.2)),
        iris_depth_mm=random.normal(10.3, 0.25),
        lid_colour=lid * random.uniform(0.8, 1.12),
        rim_colour=lid * (1, 0.85, 0.85) * random.uniform(0.5, 1.1),
        fresh_lid=random.uniform(0.25, 1),
        lid_shadow=random.uniform(0, 0.55),
        lid_shadow_mm=random.uniform(1.2, 4.5),
        corner_shadow=random.uniform(-0.25, 0.4),
        inner_shadow=random.normal(0.05, 0.13),
        lashes=lashes,
        lash_opacity=random.uniform(0.05, 0.5),
        fringe=random.uniform(0.15, 0.75) * np.array([random.uniform(0.75, 1), 1, 1]),
        fringe_mm=random.uniform(0.8, 2.6),
        glints=np.array(glints).reshape(-1, 6),
    )


def _seat_eyes(depth_mm: Array, eyes: tuple[Eye, ...], lid_radius_mm: float, inner_corner_mm: float) -> Array:
    """Wrap the skin around each eyeball, so that lids can slide over it without changing the depth map."""
    depth = np.minimum(depth_mm, BACK_MM).astype(np.float32)
    columns, rows = grid_mm(1)
    window = np.s_[110:150]
    for eye in eyes:
        x = (columns - float(eye.centre_mm[0])) * float(np.sign(eye.centre_mm[0]))
        y = rows[window] - float(eye.centre_mm[1])
        ball = -np.sqrt(np.maximum(lid_radius_mm**2 - x**2 - y**2, 0))
        corners = np.interp(x, (-14, 13), (-inner_corner_mm, -3.5))
        wrapped = cv2.GaussianBlur(np.minimum(ball, corners).astype(np.float32), (0, 0), 0.7)
        depth[window] += (wrapped - depth[window]) * ramp(np.hypot(x / 14, (y - 1) / 7), 1.6, 0.95)
    return depth
