"""Spectacles: a frame in a plane before the eyes, lenses that shrink or enlarge, and reflections in them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from oculet.synthetic.heads.sheet import Array, ramp, smooth_noise, tinted

_HALF_MM = np.array([80.0, 36.0])
_PX_PER_MM = 2.0
_COATINGS = ((0.2, 0.35, 1), (0.35, 0.5, 1), (0.4, 0.35, 1), (0.3, 1, 0.5), (0.8, 0.4, 1), (0.5, 0.8, 1), (1, 1, 1))


@dataclass(frozen=True)
class Glasses:
    """A pair of glasses on a head."""

    masks: Array  # frame and lens opacity, over the plane
    glare: Array  # RGB, over the plane, for one lens; it slides as the head turns
    centre_mm: Array
    half_width_mm: float
    colour: Array
    sheen: float  # grey levels of reflection along the upper edges of the frame
    magnification: float
    transmission: float

    def with_new_glare(self, random: np.random.Generator) -> "Glasses":
        return replace(self, glare=_random_glare(random, self.glare.shape[:2]))


@dataclass(frozen=True)
class GlassesLayer:
    """Glasses as seen from one place: `picture[source] * keep`, plus the light in `add`."""

    source: Array
    keep: Array
    add: Array

    def over(self, picture: Array) -> Array:
        """Put them on a float32 picture of the same window."""
        bent: Array = cv2.remap(picture, self.source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        # Light adds linearly, so glare flattens whatever is darker than itself.
        bent *= self.keep
        lit: Array = np.sqrt(bent * bent + self.add * self.add)
        return lit


def random_glasses(random: np.random.Generator) -> Glasses:
    """Thick, thin or rimless, round to square, with anything from no glare to a screen's full reflection."""
    half = np.array([random.uniform(23, 28), random.uniform(14, 23)])
    turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    lens = np.sign(circle) * np.abs(circle) ** random.uniform(0.45, 1) * half
    lens[:, 0] *= 1 - random.uniform(0, 0.15) * lens[:, 1] / half[1]
    lens[:, 0] += half[0] + random.uniform(7, 10)
    width, height = (2 * _HALF_MM * _PX_PER_MM).astype(int)
    frame, glass = np.zeros((2, height, width), np.uint8)
    rim_px = int(random.choice([1, 2, 3, 5, 7, 9, 11]))
    outlines = [((lens * (side, 1) + _HALF_MM) * _PX_PER_MM).astype(np.int32) for side in (1, -1)]
    cv2.fillPoly(glass, outlines, (255,))
    cv2.polylines(frame, outlines, True, (255,), rim_px, cv2.LINE_AA)
    cv2.line(frame, outlines[0][22].tolist(), outlines[1][22].tolist(), (255,), max(rim_px, 3), cv2.LINE_AA)
    colour = (
        random.uniform(8, 45) * random.uniform(0.8, 1.3, 3)
        if random.random() < 0.7
        else random.uniform(50, 190) * random.uniform(0.8, 1.2, 3)
    )
    return Glasses(
        masks=cv2.GaussianBlur(cv2.merge([frame, glass]), (0, 0), 0.8).astype(np.float32) / 255,
        glare=_random_glare(random, (height, width)),
        centre_mm=np.array([random.normal(0, 1), random.uniform(0, 9), -random.uniform(23, 31)]),
        half_width_mm=float(lens[:, 0].max()),
        colour=colour,
        sheen=random.uniform(0, 160) * random.random(),
        magnification=float(np.clip(random.normal(0.94, 0.05), 0.82, 1.08)),
        transmission=random.uniform(0.78, 1),
    )


def _random_glare(random: np.random.Generator, shape: tuple[int, int]) -> Array:
    glare = np.full((*shape, 3), random.uniform(0, 60) * random.random(), np.float32)
    coating = np.array(_COATINGS[random.integers(len(_COATINGS))]) * random.uniform(0.85, 1.15, 3)
    for _ in range(random.choice([0, 0, 1, 1, 2, 3])):
        screen = random.random() < 0.65
        size = random.uniform(8, 42) * random.uniform((1, 0.5), (1, 0.8)) if screen else random.uniform(1.5, 9, 2)
        centre = random.normal((0, 2), (9, 7)) + _HALF_MM
        box = cv2.boxPoints(((centre * _PX_PER_MM).tolist(), (size * _PX_PER_MM).tolist(), random.normal(0, 7)))
        patch: Array = np.zeros(shape, np.float32)
        cv2.fillConvexPoly(patch, box.astype(np.int32), (1,))
        patch = cv2.GaussianBlur(patch, (0, 0), random.uniform(0.6, 2.2))
        patch *= ramp(smooth_noise(random, shape, int(random.integers(6, 40))), -random.uniform(1.2, 6), 1)
        glare += tinted(patch, coating * random.uniform(30, 140 if coating.min() > 0.8 and screen else 240))
    return glare


def corners_mm(glasses: Glasses) -> Array:
    """The corners of the frame's plane, clockwise from the top left."""
    corners: Array = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * (*_HALF_MM, 0) + glasses.centre_mm
    return corners


def see_glasses(
    glasses: Glasses, project: Callable[[Array], Array], shape: tuple[int, ...], towards_camera: Array
) -> GlassesLayer:
    """The layer for a window, given the projection from head axes to its pixels."""
    rows, columns = glasses.masks.shape[:2]
    plane = np.array([[0, 0], [columns, 0], [columns, rows], [0, rows]], np.float32) - 0.5
    seen = project(corners_mm(glasses)).astype(np.float32)
    px_per_mm = float(np.linalg.norm(seen[3] - seen[0]) / (2 * _HALF_MM[1]))
    to_window, size = cv2.getPerspectiveTransform(plane, seen), (shape[1], shape[0])
    masks = cv2.GaussianBlur(glasses.masks, (0, 0), 0.7 / px_per_mm)
    frame, glass = (np.ascontiguousarray(mask) for mask in cv2.split(cv2.warpPerspective(masks, to_window, size)))
    side = float(np.sign(towards_camera[0]))
    arm = project(np.array([[side * glasses.half_width_mm, -6, 0], [side * 78, -4, 85]]) + glasses.centre_mm)
    cv2.polylines(frame, [arm.astype(np.int32)], False, (1,), max(1, round(2.5 * px_per_mm)))

    x, y = np.meshgrid(np.arange(size[0], dtype=np.float32), np.arange(size[1], dtype=np.float32))
    middle, *centres = project(np.array([[0, 0, 0], [32, -3, 0], [-32, -3, 0]]) + glasses.centre_mm).tolist()
    first = x > middle[0]
    bend = (glass > 0.5) * np.float32(1 / glasses.magnification - 1)
    source = [
        axis + bend * (axis - np.where(first, centres[0][i], centres[1][i]).astype(np.float32))
        for i, axis in enumerate((x, y))
    ]

    glares = []
    for offset_mm in (27, -27):
        slide = np.eye(3)
        slide[:2, 2] = (towards_camera[:2] * 22 + (offset_mm, 0)) * _PX_PER_MM
        glares.append(cv2.warpPerspective(glasses.glare, to_window @ slide, size, borderMode=cv2.BORDER_REPLICATE))
    clear = glass * (1 - frame)
    keep = (1 - frame) - clear * (1 - glasses.transmission)
    add = np.where(first[..., None], *glares) * clear[..., None] + tinted(frame, glasses.colour)
    add += (np.maximum(frame - np.roll(frame, 1, axis=0), 0) * frame * glasses.sheen)[..., None]
    return GlassesLayer(cv2.merge(source), cv2.merge([keep] * 3), add)
