"""Paint an eye region as a distant camera that faces it sees it."""

from dataclasses import dataclass

import cv2
import numpy as np

from oculet.synthetic.heads.eyes import EYEBALL_RADIUS_MM, draw_lashes, gaze_axes, lash_points_mm
from oculet.synthetic.heads.lids import EyeState
from oculet.synthetic.heads.lighting import gloss, unshadowed
from oculet.synthetic.heads.sheet import Array, mix, ramp, smooth_noise, tinted
from oculet.synthetic.sockets.material import EyeRegions
from oculet.synthetic.sockets.raster import FAR, rasterise
from oculet.synthetic.sockets.shape import LOWER_LASH_LINE, UPPER_LASH_LINE

_IRIS_IN_TEXTURE, _PUPIL_IN_TEXTURE = 0.138, 0.068  # radii, as shares of its side
_LASHES = 40


@dataclass(frozen=True)
class Stage:
    """Where the picture lies: `rotation` takes head axes to the camera's; the eyeball's centre is at `origin_px`."""

    shape: tuple[int, int]
    px_per_mm: float
    rotation: Array
    origin_px: Array

    def project(self, points_mm: Array) -> Array:
        pixels: Array = points_mm @ self.rotation[:2].T * self.px_per_mm + self.origin_px
        return pixels


@dataclass(frozen=True)
class Look:
    """One person's colours, and the light on them."""

    skins: tuple[Array, Array]
    eyeball: Array
    iris_mm: float
    iris_depth_mm: float
    pupil_mm: float
    lashes: Array  # (lid, lash, [place along the lid, length in mm, elevation in rad, sideways lean])
    lash_opacity: tuple[float, float]
    lamps: Array  # (lamp, [direction in camera axes, RGB power])
    ambient: float
    shine: float
    lid_shadow: float
    shadow_softness_mm: float
    room: Array  # what the cornea mirrors, over the x and y of its normal
    backdrop: Array


def random_look(regions: EyeRegions, random: np.random.Generator) -> Look:
    """A blend of two skins in any tone, any eyeball, and up to three lamps."""
    first, second = (regions.skins[index] for index in random.integers(len(regions.skins), size=2))
    share, tone = random.random() ** 3, 1.1 - 0.65 * random.random() ** 2
    tint = (tone ** np.array([0.9, 1, 1.05]) * np.exp(random.normal(0, 0.04, 3))).astype(np.float32)
    ahead, down = (cv2.addWeighted(a, 1 - share, b, share, 0) * tint for a, b in zip(first, second, strict=True))
    eyeball = regions.eyeballs[random.integers(len(regions.eyeballs))].astype(np.float32)
    axis = np.linspace(-0.5, 0.5, len(eyeball), dtype=np.float32)
    iris = ramp(np.hypot(axis[:, None], axis), _IRIS_IN_TEXTURE + 0.008, _IRIS_IN_TEXTURE - 0.008)
    iris_gain = random.uniform(0.12, 0.5) if random.random() < 0.5 else random.uniform(0.5, 1.15)
    eyeball *= (iris * iris_gain + (1 - iris) * random.uniform(0.45, 1.05) * tone**0.4)[..., None]
    along = np.linspace(0, 1, _LASHES)
    lashes = [
        np.column_stack(
            [
                along + random.normal(0, 0.01, _LASHES),
                length_mm * (1 - 1.6 * (along - 0.6) ** 2) * random.uniform(0.6, 1.1, _LASHES),
                random.normal(elevation_rad, 0.15, _LASHES),
                random.normal(along - 0.45, 0.15),
            ]
        )
        for length_mm, elevation_rad in (
            (random.uniform(3, 9), random.uniform(-0.5, 0.3)),
            (random.uniform(1, 5), -0.6),
        )
    ]
    towards = random.normal((0, -0.4, -0.7), (0.8, 0.6, 0.3), (3, 3))
    powers = np.array([1, random.random() ** 2, random.random() ** 4])[:, None] * np.exp(random.normal(0, 0.08, (3, 3)))
    room = ramp(smooth_noise(random, (32, 32), int(random.integers(4, 12))), random.uniform(0, 2), 2.5)
    room = room * random.uniform(0, 0.5) + random.uniform(0, 0.03) * random.random()
    return Look(
        skins=(ahead, cv2.addWeighted(ahead, 0.3, down, 0.7, 0) if random.random() < 0.5 else down),
        eyeball=eyeball,
        iris_mm=random.normal(5.9, 0.25),
        iris_depth_mm=random.normal(10.3, 0.25),
        pupil_mm=random.uniform(1.2, 3.3),
        lashes=np.array(lashes),
        lash_opacity=(random.uniform(0.2, 0.9), random.uniform(0, 0.45)),
        lamps=np.hstack([towards / np.linalg.norm(towards, axis=1, keepdims=True), powers]),
        ambient=float(np.exp(random.uniform(np.log(0.12), np.log(1.5)))),
        shine=random.uniform(0, 0.25),
        lid_shadow=random.uniform(0.1, 0.9),
        shadow_softness_mm=random.uniform(2, 9),
        room=room,
        backdrop=(
            ahead[0, 0] * random.uniform(0.5, 1.1) if random.random() < 0.4 else np.full(3, random.uniform(20, 200))
        ),
    )


def paint(regions: EyeRegions, posed_mm: Array, look: Look, state: EyeState, stage: Stage) -> Array:
    """A float32 RGB picture, with the skin near its own colour."""
    fine_mm = regions.refined(posed_mm)
    seen_mm = fine_mm @ stage.rotation.T
    depth_mm, values = rasterise(
        np.column_stack([stage.project(fine_mm), seen_mm[:, 2]]),
        regions.triangles,
        np.hstack([regions.texture_px, _normals(fine_mm, regions.triangles) @ stage.rotation.T]),
        stage.shape,
    )
    flattened = min(max(state.blink - 1.8 * state.pitch_rad, 0), 1)
    skin = cv2.addWeighted(look.skins[0], 1 - flattened, look.skins[1], flattened, 0)
    colour = cv2.remap(skin, values[..., :2].copy(), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    normals = values[..., 2:].copy()

    rows, columns = np.indices(stage.shape, np.float32)
    x_mm, y_mm = (
        (axis - float(at)) / stage.px_per_mm for axis, at in zip((columns, rows), stage.origin_px, strict=True)
    )
    reach = EYEBALL_RADIUS_MM**2 - x_mm**2 - y_mm**2
    ball_depth_mm = -np.sqrt(np.maximum(reach, 0))
    bare = (depth_mm > ball_depth_mm + 0.7) & ((reach > 0) | ((depth_mm == FAR) & (reach > -40)))
    axes = gaze_axes(state) @ stage.rotation.T.astype(np.float32)
    colour[bare], normals[bare], mirrored = _eyeball(look, np.stack([x_mm, y_mm, ball_depth_mm], axis=-1)[bare], axes)
    depth_mm = np.where(bare, ball_depth_mm, depth_mm)
    outside = depth_mm == FAR
    colour[outside], normals[outside], depth_mm[outside] = look.backdrop, (0, 0, -1), 20

    diffuse, shine = _light(look, normals, depth_mm, stage.px_per_mm)
    lids = cv2.GaussianBlur(np.roll(~bare, 1, axis=0).astype(np.float32), (0, 0), 1.3 * stage.px_per_mm)
    diffuse[bare] *= (1 - look.lid_shadow * lids[bare])[:, None]
    shine[bare] = mirrored * (1 - lids[bare])
    picture = cv2.sqrt(colour * colour * diffuse + cv2.merge([shine * 255**2] * 3))
    picture = mix(picture, picture * 0.15, _lashes(posed_mm, look, state, stage))
    return cv2.GaussianBlur(picture, (1, 0), 1, sigmaY=state.smear_mm * stage.px_per_mm) if state.smear_mm else picture


def _normals(vertices_mm: Array, triangles: Array) -> Array:
    a, b, c = vertices_mm[triangles.T]
    faces = np.cross(b - a, c - a)
    sums = np.column_stack([np.bincount(triangles.ravel(), axis.repeat(3)) for axis in faces.T])
    normals: Array = sums / np.linalg.norm(sums, axis=1, keepdims=True) * -np.sign(faces[:, 2].sum())
    return normals


def _eyeball(look: Look, points_mm: Array, axes: Array) -> tuple[Array, Array, Array]:
    """The colour, the normal and the mirrored light at points on the eyeball, in camera axes."""
    gaze = axes[2]
    # The iris is a flat disc. The cornea's refraction lifts it to about the plane of its own rim.
    on_disc_mm = points_mm.copy()
    on_disc_mm[:, 2] = (look.iris_depth_mm - points_mm[:, :2] @ gaze[:2]) / min(float(gaze[2]), -0.05)
    cornea = (points_mm @ gaze > look.iris_depth_mm)[:, None]
    place_mm = np.where(cornea, on_disc_mm, points_mm) @ axes[:2].T
    radius_mm = np.hypot(*place_mm.T) + 1e-6
    radius = np.interp(radius_mm, (0, look.pupil_mm, look.iris_mm, 13), (0, _PUPIL_IN_TEXTURE, _IRIS_IN_TEXTURE, 0.33))
    place_px = ((place_mm * (radius / radius_mm)[:, None] + 0.5) * len(look.eyeball) - 0.5).astype(int)
    normals = points_mm / EYEBALL_RADIUS_MM
    mirror = np.where(cornea, points_mm - gaze * (look.iris_depth_mm - 5.1), normals)
    mirror /= np.linalg.norm(mirror, axis=1, keepdims=True)
    columns, rows = ((mirror[:, :2] + 1) * 0.499 * len(look.room)).astype(int).T
    halfway = look.lamps[:, :3] - (0, 0, 1)
    glints = ramp(mirror @ (halfway / np.linalg.norm(halfway, axis=1, keepdims=True)).T, 0.993, 0.999)
    mirrored = look.room[rows, columns] + glints @ look.lamps[:, 3] * (4 * look.shine)
    return look.eyeball[place_px[:, 1], place_px[:, 0]], np.where(cornea, gaze, normals), mirrored


def _light(look: Look, normals: Array, depth_mm: Array, px_per_mm: float) -> tuple[Array, Array]:
    """Linear RGB light that averages 1, and the skin's shine."""
    size = depth_mm.shape[::-1]
    coarse_mm = cv2.resize(depth_mm, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)
    hollow = ramp(depth_mm - cv2.resize(cv2.GaussianBlur(coarse_mm, (0, 0), 1.5 * px_per_mm), size), -2, 6)
    diffuse = tinted((1 - 0.6 * hollow) * (1 - 0.3 * normals[..., 1]), np.full(3, look.ambient))
    shine = np.zeros_like(depth_mm)
    for number, (towards, power) in enumerate(look.lamps.reshape(-1, 2, 3)):
        lit = ramp(cv2.transform(normals, towards[None]), -0.2, 1)
        if number == 0:
            lit *= cv2.resize(unshadowed(coarse_mm, towards, look.shadow_softness_mm, 3 / px_per_mm), size)
            shine += gloss(normals, towards) * lit * look.shine
        diffuse += tinted(lit, power)
    total = look.ambient + 0.5 * float(look.lamps[:, 3].sum())
    return diffuse / total, shine / (1 + total)


def _lashes(posed_mm: Array, look: Look, state: EyeState, stage: Stage) -> Array:
    """Each pixel's share under lashes. They turn with their lid."""
    mask = np.zeros(np.multiply(stage.shape, 2), np.uint8)
    turns_rad = (0.9 * state.pitch_rad - 0.7 * state.blink, 0.4 * state.pitch_rad)
    for line, lashes, opacity, turn_rad, curl_rad in zip(
        (UPPER_LASH_LINE, LOWER_LASH_LINE), look.lashes, look.lash_opacity, turns_rad, (0.7, -0.5), strict=True
    ):
        along, length_mm, elevation_rad, lean = lashes.T
        roots_mm = np.column_stack([np.interp(along, np.linspace(0, 1, len(line)), axis) for axis in posed_mm[line].T])
        points_mm = lash_points_mm(roots_mm, length_mm, elevation_rad + turn_rad, lean, curl_rad)
        draw_lashes(mask, stage.project(points_mm) * 2 + 0.5, 255 * opacity, 100 * opacity)
    return cv2.resize(mask, stage.shape[::-1], interpolation=cv2.INTER_AREA) * np.float32(1 / 255)
