"""Labelled pictures to train on, and how the renderer makes them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.progress import progress_bar
from oculet.pupil.crop import CONTEXT_FRAMES, CROP_PX, PUPIL_IN_CROP_PX, Window, cut
from oculet.synthetic.closeup.anatomy import Eye, Species, random_eye
from oculet.synthetic.closeup.canvas import Canvas, Random, View, between, log_between
from oculet.synthetic.closeup.motion import Behaviour, random_moment
from oculet.synthetic.closeup.scene import Scene
from oculet.synthetic.closeup.sensor import random_sensor
from oculet.synthetic.closeup.surround import draw_clutter

WIDE_VIEW_PX = 128
_MARGIN = 1.2  # room for the window to move and grow


class Example(NamedTuple):
    """One frame, or five around the labelled one.

    `mask` is the visible part of the pupil, from 0 to 255. `pupil` is the whole one, even behind closed lids, or
    None where there is no eye. `aim` is the x, y and diameter that the segmenter's window is cut for.
    """

    frames: Image
    mask: Image
    pupil: Ellipse | None
    aim: tuple[float, float, float]

    @property
    def visible_share(self) -> float:
        return 0.0 if self.pupil is None else cv2.sumElems(self.mask)[0] / 255 / self.pupil.area_px2


class Pools(NamedTuple):
    """Stills and sequences for the segmenter; wide views for the locator."""

    stills: list[Example]
    sequences: list[Example]
    wide: list[Example]


def _species(rng: Random) -> Species:
    return "human" if rng.random() < 0.57 else "rodent"


def _sometimes_squinting(rng: Random, eye: Eye, behaviour: Behaviour) -> tuple[Eye, Behaviour, bool]:
    """Now and then a dark slit in which no pupil can be made out: a closed eye, though it looks like a pupil."""
    if rng.random() > (0.08 if eye.species == "rodent" else 0.02):
        return eye, behaviour, False
    shade = min(eye.iris_shade, 0.35)
    dark = replace(eye, iris_shade=shade, pupil_shade=shade, sclera_shade=shade * between(rng, 0.9, 1.6))
    return dark, Behaviour(behaviour.rest._replace(closure=between(rng, 0.55, 0.92))), True


def _scene(rng: Random, eye: Eye, behaviour: Behaviour, pupil_px: float, side_px: int, spread_px: float) -> Scene:
    """A square view in which the pupil has this size at time 0, and lies near the middle."""
    roll_rad = rng.normal(0, 0.25) if rng.random() < 0.8 else between(rng, -math.pi, math.pi)
    disc = eye.pupil(behaviour.at(0))
    scale = pupil_px / disc.seen_in(View(1, 1, 0, 0, 1)).major_px
    offset = View(1, 1, 0, 0, scale, roll_rad).matrix @ disc.centre
    x_px, y_px = ((side_px - 1) / 2 + rng.uniform(-spread_px, spread_px, 2) - offset).tolist()
    return Scene(rng, eye, View(side_px, side_px, x_px, y_px, scale, roll_rad), random_sensor(rng, eye, pupil_px))


def render_close(rng: Random, *, moving: bool) -> Example:
    """What the segmenter sees: a still, or five frames at 15 to 500 fps. Some are cut for the wrong size."""
    species, fps = _species(rng), log_between(rng, 15, 500 if rng.random() < 0.5 else 60)
    behaviour = random_moment(rng, species, blink_chance=0.5 if moving else 0.14, frame_s=moving / fps)
    aim_px = log_between(rng, 9, 24) if rng.random() < 0.3 else between(rng, 24, 34)
    wrong = rng.random()
    pupil_px = max(
        aim_px * (log_between(rng, 0.2, 1) if wrong < 0.1 else log_between(rng, 1, 2) if wrong < 0.16 else 1), 5
    )
    side_px = round(aim_px * CROP_PX / PUPIL_IN_CROP_PX * _MARGIN)
    eye, behaviour, blind = _sometimes_squinting(rng, random_eye(rng, species), behaviour)
    scene = _scene(rng, eye, behaviour, pupil_px, side_px, 0.5)
    reach = CONTEXT_FRAMES // 2 if moving else 0
    frames = [scene.render(behaviour, step / fps, fps) for step in range(-reach, reach + 1)]
    middle = (side_px - 1) / 2
    images = np.stack([frame.image for frame in frames])
    return Example(images, frames[reach].mask * (not blind), frames[reach].pupil, (middle, middle, aim_px))


def render_wide(rng: Random, photos: Sequence[Image] = ()) -> Example:
    """What the locator sees: anything from a whole head to a pupil that fills the view, or no eye at all."""
    species = _species(rng)
    eye = random_eye(rng, species)
    aim = (WIDE_VIEW_PX / 2, WIDE_VIEW_PX / 2, PUPIL_IN_CROP_PX)
    if rng.random() < 0.1:
        if photos and rng.random() < 0.35:
            light = _part_of(rng, photos[int(rng.integers(len(photos)))]) * np.float32(1 / 160)
        else:
            light = draw_clutter(rng, Canvas(View(WIDE_VIEW_PX, WIDE_VIEW_PX, 0, 0, 50)))
        image = random_sensor(rng, eye, 20).capture(rng, light)
        return Example(image[None], np.zeros_like(image), None, aim)
    behaviour = random_moment(rng, species, blink_chance=0.24)
    pupil_px = log_between(rng, 4, 46) if rng.random() < 0.9 else log_between(rng, 2.5, 80)
    spread = 0.25
    if rng.random() < 0.12:  # most of a large picture is elsewhere on the head
        pupil_px, spread = log_between(rng, 4, 25), 1.2
    eye, behaviour, blind = _sometimes_squinting(rng, eye, behaviour)
    frame = _scene(rng, eye, behaviour, pupil_px, WIDE_VIEW_PX, WIDE_VIEW_PX * spread).render(behaviour, 0, 60)
    return Example(frame.image[None], frame.mask * (not blind), frame.pupil, aim)


def _part_of(rng: Random, photo: Image) -> Image:
    side_px = round(min(photo.shape) * log_between(rng, 0.3, 1))
    top, left = (round((extent - side_px) * rng.beta(2, 2)) for extent in photo.shape)
    return cut(photo, Window(left, top, side_px), WIDE_VIEW_PX)


def is_legible(example: Example) -> bool:
    """Whether an uncovered pupil stands out from its iris. One lost in glare or blur would teach guessing."""
    if example.pupil is None or example.visible_share < 0.3:
        return True
    image = example.frames[len(example.frames) // 2]
    reach = 2 * max(round(example.pupil.major_px * 0.12), 1) + 1
    ring = cv2.dilate(example.mask, np.ones((reach, reach), np.uint8)) > 127
    inside, around = np.sort(image[example.mask > 127]), np.sort(image[ring & (example.mask < 30)])
    if not (len(inside) and len(around)):
        return False
    level, outer = int(inside[len(inside) // 2]), int(around[len(around) // 2])
    return abs(level - outer) >= 4 and int(inside[len(inside) // 2]) - int(inside[len(inside) // 8]) < 100


def render_pools(rng: Random, count: int, photos: Sequence[Image] = ()) -> Pools:
    """`count` legible examples, in the proportions that training wants."""
    kinds: tuple[tuple[float, Callable[[], Example]], ...] = (
        (0.44, lambda: render_close(rng, moving=False)),
        (0.16, lambda: render_close(rng, moving=True)),
        (0.40, lambda: render_wide(rng, photos)),
    )
    pools = Pools([], [], [])
    with progress_bar("Rendering eyes", count) as advance:
        for pool, (share, render) in zip(pools, kinds, strict=True):
            while len(pool) < share * count:
                if is_legible(example := render()):
                    pool.append(example)
                    advance(1)
    return pools
