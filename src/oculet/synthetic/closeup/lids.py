"""Lids and lashes, drawn over the eyeball."""

import math

import numpy as np

from oculet.synthetic.closeup.anatomy import Eye, EyeState
from oculet.synthetic.closeup.canvas import Canvas, Layer, Random, between, bump, hairs, log_between, mix, ramp


class _Lashes:
    """One row of lashes, in clumps."""

    def __init__(self, rng: Random, count: int, length: float, width: float) -> None:
        self.u = rng.uniform(-0.85, 0.98, count)
        clump = log_between(rng, 0.04, 0.2)
        gather = (np.round(self.u / clump) * clump - self.u) / length * between(rng, 0, 1)
        self.lean = self.u * between(rng, 0.2, 1.0) + rng.normal(0.1, 0.25) + gather
        self.lean += rng.normal(0, between(rng, 0.04, 0.3), count)
        self.lengths = length * rng.uniform(0.4, 1.1, count) * (1 - 0.4 * self.u**2)
        self.curls = rng.normal(0, 0.3, count) + self.u * between(rng, 0, 1)
        self.depths = rng.uniform(0, 0.05, count)
        self.width = width

    def draw(self, canvas: Canvas, eye: Eye, lid_v: float, outward: int, reach: float) -> Layer:
        """`reach` runs from -1, pointing straight up in the picture, to 1, straight down."""
        roots = np.stack([self.u, lid_v * eye.lid_profile(self.u) + outward * self.depths], axis=1)
        curves = hairs(np.zeros_like(roots), math.pi / 2 - self.lean, self.lengths, -self.curls)
        curves[..., 1] *= reach + np.array([0, 0.25, 0.1, -0.15]) * -outward
        curves += roots[:, None]
        ink = canvas.strokes(curves, self.width * 0.6)
        if self.width * canvas.scale > 0.8:
            ink = np.maximum(ink * 0.7, canvas.strokes(curves[:, :3], self.width))
        return ink


class Lids:
    """Draws one eye's lids at any height, with the same skin."""

    def __init__(self, rng: Random, eye: Eye, canvas: Canvas, skin: Layer) -> None:
        self._eye, self._canvas, self._skin = eye, canvas, skin
        detail, rodent = eye.detail, eye.species == "rodent"
        self._profile = eye.lid_profile(canvas.u.clip(-1, 1))
        self._beyond = np.maximum(np.abs(canvas.u) - 0.97, 0)
        self._span = canvas.step(1.05 - np.abs(canvas.u), 0.4)
        rough = canvas.noise(rng, log_between(rng, 0.04, 0.25))
        self._v = canvas.v + rough * (detail * between(rng, 0, 0.018 if rodent else 0.006))
        clumps = canvas.noise(
            rng, log_between(rng, 0.04, 0.3), stretch=between(rng, 1, 3), angle_rad=rng.normal(1.6, 0.5)
        )
        self._patchy = ramp(0.72 + clumps * between(rng, 0.05, 0.4))
        self._softness = detail * log_between(rng, 0.005, 0.06)
        self._shadow = min(detail, 1) * between(rng, 0, 0.65)
        self._shadow_width = log_between(rng, 0.05, 0.35)
        if rodent:
            self._rim_width = log_between(rng, 0.04, 0.35)
            self._rim_shade = min(eye.iris_shade * log_between(rng, 0.4, 2.5), 0.8)
            self._sparkle = ramp(canvas.noise(rng, log_between(rng, 0.02, 0.06), stretch=2) - between(rng, 0.8, 2.5))
            self._upper_lashes = _Lashes(rng, int(rng.integers(3, 30)), between(rng, 0.15, 0.6), 0.012)
            self._lash_shade = log_between(rng, 0.1, 1.5)
        else:
            makeup = rng.random() < 0.2
            self._liner = min(detail, 1) * (between(rng, 0.6, 0.95) if makeup else between(rng, 0.05, 0.65))
            self._liner_width = between(rng, 0.05, 0.22 if makeup else 0.13)
            self._shut_liner = detail * between(rng, 0, 0.65)
            self._shut_width = between(rng, 0.06, 0.3)
            self._crease = detail * between(rng, 0, 0.45)
            self._crease_v = -eye.upper_lid - eye.lid_arch - between(rng, 0.08, 0.4)
            self._crease_width = log_between(rng, 0.025, 0.14)
            self._waterline = detail * rng.normal(0.1, 0.2)
            self._sparkle = ramp(rough - between(rng, 1.0, 3.5)) * detail
            width = log_between(rng, 0.006, 0.035 if makeup else 0.02)
            self._upper_lashes = _Lashes(rng, int(rng.integers(25, 130)), between(rng, 0.15, 0.55), width)
            self._lower_lashes = _Lashes(rng, int(rng.integers(6, 35)), between(rng, 0.08, 0.28), width * 0.7)
            self._lash_shade = between(rng, 0.03, 0.2) if makeup else between(rng, 0.1, 0.7)
        self._lash_reach = between(rng, -1, -0.2) if rng.random() < 0.7 else between(rng, -0.3, 0.9)
        self._lash_blur = log_between(rng, 0.015, 0.07) if rng.random() < 0.35 else 0.0  # nearer than the focus
        self._shut_reach = between(rng, -0.3, 1)

    def draw(self, state: EyeState, ball: Layer, glints: Layer, travel: float) -> tuple[Layer, Layer]:
        """The eye with its lids, and how open each pixel is. The upper lid moves by `travel` during the exposure."""
        eye, canvas = self._eye, self._canvas
        upper_v, lower_v = eye.lids(state)
        below_upper = self._v - self._profile * upper_v
        above_lower = self._profile * lower_v - self._v
        softness = math.hypot(self._softness, travel)
        opening = ramp(canvas.step(below_upper - self._beyond, softness) + canvas.step(above_lower, self._softness) - 1)
        if travel and state.closure > 0.98:
            opening *= 0
        if eye.species == "rodent":
            skin, shade = self._rodent_rim(below_upper, above_lower)
        else:
            skin, shade = self._human_lids(state, below_upper, above_lower)
        image = mix(skin, ball * (1 - shade * self._shadow) + glints, opening)
        if eye.detail > 0.2:
            reach = self._lash_reach + (self._shut_reach - self._lash_reach) * state.closure
            ink = canvas.smear(self._upper_lashes.draw(canvas, eye, upper_v, -1, reach), np.array([0, travel]))
            if eye.species == "human":
                ink = np.maximum(ink, self._lower_lashes.draw(canvas, eye, lower_v + 0.04, 1, 0.8) * 0.7)
            if self._lash_blur:
                ink = canvas.soften(ink, self._lash_blur)
            image = mix(image, self._lash_shade * (1 - opening * 0.6), ink * 0.9)
        return image, opening

    def _rodent_rim(self, below_upper: Layer, above_lower: Layer) -> tuple[Layer, Layer]:
        inside = np.minimum(below_upper, above_lower)
        steep = 1 - 0.5 * np.minimum(np.square(self._canvas.u), 1)
        outside = np.sqrt(np.square(np.minimum(inside, 0) * steep) + np.square(self._beyond))
        rim = ramp(bump(outside, self._rim_width * 1.6) * 1.6 * self._patchy)
        wet = bump(outside - self._rim_width * 0.7, self._rim_width * 0.7) * self._sparkle
        return mix(self._skin, self._rim_shade, rim) + wet * 2, bump(inside, self._shadow_width)

    def _human_lids(self, state: EyeState, below_upper: Layer, above_lower: Layer) -> tuple[Layer, Layer]:
        crease = bump(self._v - (self._profile * 0.8 + 0.2) * self._crease_v, self._crease_width)
        liner = bump(below_upper + self._liner_width * 0.3, self._liner_width) * self._patchy
        waterline = bump(above_lower + 0.035, 0.05)
        marks = crease * (self._crease * (1 - 0.6 * state.closure)) + liner * self._liner - waterline * self._waterline
        marks += bump(above_lower + 0.1, 0.07) * (self._liner * 0.35)
        # Lowered lashes and their shadow make a dark band, with clumps that can pass for a pupil.
        band = bump(below_upper - self._shut_width * 0.3, self._shut_width) * self._patchy
        marks += (1 - marks) * band * (self._shut_liner * state.closure)
        tears = bump(above_lower, 0.04) * self._sparkle * 3
        skin = self._skin * np.maximum(1 - marks * self._span, 0.04) + tears * self._span
        return skin, np.maximum(bump(below_upper, self._shadow_width), bump(above_lower, 0.05) * 0.6)
