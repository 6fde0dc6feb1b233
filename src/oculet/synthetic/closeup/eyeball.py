"""The eyeball: sclera, iris, pupil and the reflections on the cornea."""

import math

import cv2
import numpy as np

from oculet.synthetic.closeup.anatomy import Eye, EyeState
from oculet.synthetic.closeup.canvas import Canvas, Layer, Random, between, bump, log_between, mix, noise_at, ramp


class Eyeball:
    """Draws one eye's ball in any state, with the same texture and lights."""

    def __init__(self, rng: Random, eye: Eye, canvas: Canvas) -> None:
        self._eye, self._canvas = eye, canvas
        detail, rodent = eye.detail, eye.species == "rodent"
        self._seed = rng.random()
        self._fibres = detail * log_between(rng, 0.01, 0.07 if rodent else 0.13)
        self._crypts = detail * log_between(rng, 0.015, 0.14)
        self._crypt_size = log_between(rng, 0.05, 0.25)
        self._collar = detail * rng.normal(0.03, 0.13)
        self._collar_width = between(rng, 0.1, 0.5)
        self._margin = min(detail, 1) * between(rng, 0, 0.6) * (rng.random() < 0.6)
        self._margin_width = between(rng, 0.08, 0.2)
        self._limbal_ring = detail * between(rng, -0.05, 0.45)
        self._limbus_softness = eye.iris_radius * detail * between(rng, 0.03, 0.25)
        self._ragged = detail * log_between(rng, 0.002, 0.025 if rodent else 0.012)
        self._pupil_softness = detail * log_between(rng, 0.005, 0.06)
        corners = detail * between(rng, 0, 0.55)
        veins = canvas.noise(rng, 0.04, stretch=2, fractal=True) * (0.05 * detail * rng.random())
        self._sclera = eye.sclera_shade * (1 + veins - corners * np.minimum(np.square(canvas.u), 1))
        uneven = canvas.noise(rng, between(rng, 0.3, 0.9)) * (detail * between(rng, 0, 0.13))
        self._light = 1 + uneven
        self._pupil_light = 1 + uneven * (2.5 if eye.pupil_shade > eye.iris_shade else between(rng, 0, 1))
        self._veil = self._random_veil(rng)
        self._glints = self._random_glints(rng)
        self._glint_gain = log_between(rng, 1.0, 10)
        self._halo = between(rng, 0, 0.6) ** 2
        self._halo_width = eye.iris_radius * between(rng, 0.06, 0.3)

    def _random_veil(self, rng: Random) -> Layer | float:
        """The room, a screen or the lashes, faintly mirrored in the cornea."""
        if rng.random() > 0.35 * self._eye.detail:
            return 0.0
        canvas, radius = self._canvas, self._eye.iris_radius
        pattern = canvas.noise(
            rng, radius * log_between(rng, 0.15, 0.9), stretch=between(rng, 1, 4), angle_rad=between(rng, 0, 3.2)
        )
        contrast = abs(self._eye.iris_shade - self._eye.pupil_shade)
        return ramp((pattern - between(rng, 0.3, 1.3)) * log_between(rng, 0.7, 5)) * (contrast * between(rng, 0.1, 0.8))

    def _random_glints(self, rng: Random) -> list[tuple[Layer, float]]:
        """Short strokes around the iris's centre, in groups of one width."""
        radius = self._eye.iris_radius
        groups = []
        for _ in range((0, 1, 1, 1, 1, 2, 2, 3)[rng.integers(8)]):
            count = (1, 1, 1, 1, 2, 2, 3, 4, 6, 8)[rng.integers(10)]
            width = radius * log_between(rng, 0.035, 0.26 if count < 3 else 0.1)
            if count > 3 and rng.random() < 0.6:
                turn = np.arange(count) * (2 * math.pi / count) + rng.random()
                places = np.stack([np.cos(turn), np.sin(turn)], axis=1) * between(rng, 0.1, 0.7)
            else:
                places = rng.normal(0, log_between(rng, 0.05, 0.4), (count, 2))
            places = (places + rng.normal(0, log_between(rng, 0.1, 0.4), 2)) * radius
            streak = rng.normal(0, width * (1.0 if rng.random() < 0.25 else 0.15), 2)
            groups.append((np.stack([places - streak, places + streak], axis=1), width))
        return groups

    def draw(self, state: EyeState) -> tuple[Layer, Layer, Layer]:
        """The lit ball, the glints on it, and the pupil's coverage of each pixel."""
        eye, canvas = self._eye, self._canvas
        iris = eye.iris(state)
        (a, b), (c, d) = np.linalg.inv(iris.matrix).tolist()
        du, dv = canvas.u - float(iris.centre[0]), canvas.v - float(iris.centre[1])
        x, y = du * a + dv * b, du * c + dv * d
        radius, turn = cv2.cartToPolar(x, y)
        pupil = eye.pupil(state).seen_in(canvas.view)
        inside_px = pupil.distance_px(canvas.x, canvas.y)

        iris_px = eye.iris_radius * canvas.scale
        crypt_size = max(self._crypt_size, 1.2 / iris_px)
        crypts = noise_at(x * (1 / crypt_size), y * (1 / crypt_size), self._seed)
        fibres = noise_at(turn * min(11.0, iris_px / 3), radius * 2.5, self._seed)
        texture = 1 + crypts * self._crypts + fibres * self._fibres
        texture += bump(inside_px, self._collar_width * iris_px) * self._collar
        texture -= bump(radius - 1, 0.35) * self._limbal_ring
        # The iris curls in at its margin, so it darkens towards the pupil before the true edge.
        margin = np.square(ramp(1 + inside_px * (1 / (self._margin_width * pupil.major_px))))
        texture -= margin * (self._margin * max(1 - eye.pupil_shade / eye.iris_shade, 0))
        on_iris = canvas.step((1 - radius) * eye.iris_radius, self._limbus_softness)
        ball = mix(self._sclera, texture * eye.iris_shade, on_iris) * self._light

        edge_px = math.hypot(1, self._pupil_softness * pupil.major_px)
        opening = ramp((inside_px + crypts * (self._ragged * pupil.minor_px / 2)) * (1 / edge_px) + 0.5)
        ball = mix(ball, self._pupil_light * eye.pupil_shade, opening) + self._veil * on_iris
        return ball, self._draw_glints(iris.centre), ramp(inside_px + 0.5)

    def _draw_glints(self, iris_centre: Layer) -> Layer:
        canvas = self._canvas
        glints = canvas.filled(0)
        # A reflection in the cornea moves about half as far as the pupil.
        anchor = iris_centre * 0.6 + np.array([self._eye.centre_u, self._eye.centre_v]) * 0.5
        for strokes, width in self._glints:
            glints += np.square(canvas.strokes(strokes + anchor, width))
        if self._glints:
            glints = glints * self._glint_gain + canvas.soften(glints, self._halo_width) * (3 * self._halo)
        return glints
