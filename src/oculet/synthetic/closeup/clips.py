"""Whole clips of an eye, with the truth about every frame."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oculet.synthetic.closeup.anatomy import Eye, EyeState, Species, random_eye
from oculet.synthetic.closeup.canvas import Random, View, between
from oculet.synthetic.closeup.motion import Behaviour, Blink, Reflex, Saccade, random_state
from oculet.synthetic.closeup.scene import RenderedEye, Scene
from oculet.synthetic.closeup.sensor import Sensor, random_sensor

HUMAN = Eye()
MOUSE = Eye("rodent", 0.95, 0.6, upper_lid=0.8, lower_lid=0.75, lid_power=0.6, lid_follow=0.1, lower_lid_share=0.4)
MOUSE = replace(MOUSE, iris_shade=0.3, pupil_shade=0.08, sclera_shade=0.3)

DEMO_FPS = 30
DEMO_MM_PER_PX = 11.7 / (2 * HUMAN.iris_radius * 150)
DEMO_FLASH_S = 1.0
_DEMO_SEED = 8


def film(scene: Scene, behaviour: Behaviour, frames: int, fps: float) -> Iterator[RenderedEye]:
    return (scene.render(behaviour, index / fps, fps) for index in range(frames))


def plain_scene(eye: Eye = HUMAN, width_px: int = 192, height_px: int = 144, *, seed: int = 0) -> Scene:
    """An upright eye that nearly fills the view of a good camera."""
    view = View(width_px, height_px, width_px / 2, height_px / 2, width_px * 0.4)
    return Scene(np.random.default_rng(seed), eye, view, Sensor())


def closure_for(scene: Scene, state: EyeState, visible_share: float) -> float:
    """The closure at which the lids leave this share of the pupil."""
    low, high = 0.0, 1.0
    for _ in range(8):
        middle = (low + high) / 2
        seen = scene.render(Behaviour(state._replace(closure=middle)), 0, DEMO_FPS).visible_share
        low, high = (middle, high) if seen > visible_share else (low, middle)
    return (low + high) / 2


def demo_clip(seconds: float = 6.0) -> Iterator[RenderedEye]:
    """A 384x288 human eye at `DEMO_FPS`: a light reflex after `DEMO_FLASH_S`, a few glances, and a blink at 3.4 s."""
    eye = replace(HUMAN, upper_lid=0.45, iris_shade=0.55)
    scene = Scene(
        np.random.default_rng(_DEMO_SEED), eye, View(384, 288, 192, 158, 150, -0.05), Sensor(0.72, blur_px=0.8)
    )
    behaviour = Behaviour(
        EyeState(-0.05, 0.0, 0.56),
        saccades=(Saccade(0.5, 0.12, 0.02), Saccade(2.6, 0.22, -0.05), Saccade(4.3, -0.5, 0.06), Saccade(5.3, 0.2, 0)),
        blinks=(Blink(3.4, 0.35),),
        reflexes=(Reflex(DEMO_FLASH_S + 0.22, 0.48, 0.9, 4.5),),
    )
    return film(scene, behaviour, round(seconds * DEMO_FPS), DEMO_FPS)


def random_clip(
    rng: Random, width_px: int, height_px: int, frames: int, fps: float, species: Species = "human"
) -> list[RenderedEye]:
    """A random eye and camera, with about two saccades a second and a blink every second and a half."""
    eye, rest = random_eye(rng, species), random_state(rng, species)._replace(closure=0.0)
    rest = rest._replace(gaze_u_rad=rest.gaze_u_rad / 2, gaze_v_rad=rest.gaze_v_rad / 2)
    x_px, y_px = width_px * between(rng, 0.4, 0.6), height_px * between(rng, 0.4, 0.6)
    view = View(width_px, height_px, x_px, y_px, min(width_px, height_px) * between(rng, 0.35, 0.6), rng.normal(0, 0.2))
    seconds = frames / fps
    starts_s = np.sort(rng.uniform(0, seconds, rng.poisson(2 * seconds)))
    steps = np.diff(rng.normal(0, 0.12, (len(starts_s), 2)), axis=0, prepend=0)
    behaviour = Behaviour(
        rest,
        tuple(Saccade(start_s, *step) for start_s, step in zip(starts_s.tolist(), steps.tolist(), strict=True)),
        tuple(Blink(between(rng, 0, seconds), between(rng, 0.15, 0.4)) for _ in range(max(round(seconds / 1.5), 1))),
        (Reflex(between(rng, -1, seconds), between(rng, 0.6, 1)),),
    )
    sensor = random_sensor(rng, eye, eye.pupil(rest).seen_in(view).major_px)
    return list(film(Scene(rng, eye, view, sensor), behaviour, frames, fps))
