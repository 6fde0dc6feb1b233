"""The shape and shades of one eye, and where its pupil and lids are in a given state."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oculet.geometry.ellipse import Ellipse
from oculet.synthetic.closeup.canvas import Random, View, between, log_between, rotation

Species = Literal["human", "rodent"]


class EyeState(NamedTuple):
    """Gaze is measured from the camera's axis. `dilation` is the pupil's radius over the iris's."""

    gaze_u_rad: float = 0.0
    gaze_v_rad: float = 0.0
    dilation: float = 0.35
    closure: float = 0.0


class Disc(NamedTuple):
    """A circle seen at an angle: `matrix` takes the unit circle to it, in eye units."""

    centre: NDArray[np.float64]
    matrix: NDArray[np.float64]

    def seen_in(self, view: View) -> Ellipse:
        x_px, y_px = (view.matrix @ self.centre + (view.x_px, view.y_px)).tolist()
        shape = view.matrix @ self.matrix
        (xx, xy), (_, yy) = (shape @ shape.T / 4).tolist()
        return Ellipse.from_moments(x_px, y_px, xx, xy, yy)


@dataclass(frozen=True)
class Eye:
    """Lengths are in eye units, and shades are relative to the skin or fur. The defaults are a typical human eye."""

    species: Species = "human"
    iris_radius: float = 0.43
    orbit_radius: float = 0.72  # from the centre of rotation to the iris
    centre_u: float = 0.0  # where the iris is when it faces the camera
    centre_v: float = -0.04
    pupil_offset: tuple[float, float] = (0.0, 0.0)
    pupil_ratio: float = 1.0  # minor over major axis, seen from the front
    pupil_angle_rad: float = 0.0
    upper_lid: float = 0.44  # heights of the open lids above and below the corners
    lower_lid: float = 0.36
    lid_power: float = 0.9  # 1 is a parabola and 0.5 an ellipse
    lid_skew: float = 0.1
    lid_arch: float = 0.0  # both lids bend upward when seen from below
    lid_follow: float = 0.5  # how far the lids go with vertical gaze
    lower_lid_share: float = 0.15  # the lower lid's part in closing the eye
    iris_shade: float = 0.5
    pupil_shade: float = 0.07
    sclera_shade: float = 1.0
    detail: float = 1.0  # 0 gives flat shades, as on an artificial eye

    def iris(self, state: EyeState) -> Disc:
        gaze = np.array([state.gaze_u_rad, state.gaze_v_rad])
        tilt_rad = max(math.hypot(*gaze), 1e-9)
        towards = gaze / tilt_rad
        centre = towards * (self.orbit_radius * math.sin(tilt_rad)) + (self.centre_u, self.centre_v)
        squash = np.eye(2) - np.outer(towards, towards) * (1 - max(math.cos(tilt_rad), 0.2))
        return Disc(centre, squash * self.iris_radius)

    def pupil(self, state: EyeState) -> Disc:
        iris = self.iris(state)
        own = rotation(self.pupil_angle_rad) * (1, self.pupil_ratio)
        offset = np.array(self.pupil_offset) * (1 - state.dilation)
        return Disc(iris.centre + iris.matrix @ offset, iris.matrix @ own * state.dilation)

    def lids(self, state: EyeState) -> tuple[float, float]:
        """v of the upper and the lower lid, midway between the corners."""
        follow = self.lid_follow * self.orbit_radius * math.sin(state.gaze_v_rad)
        upper = -self.upper_lid - self.lid_arch + follow
        lower = max(self.lower_lid - self.lid_arch + 0.45 * follow, upper + 0.1)
        gap = (lower - upper) * state.closure
        return upper + gap * (1 - self.lower_lid_share), lower - gap * self.lower_lid_share

    def lid_profile(self, u: NDArray[np.floating]) -> NDArray[np.floating]:
        """The lids' height at u, from 1 in the middle to 0 at the corners and beyond."""
        return np.asarray(np.maximum(1 - u * u, 0) ** self.lid_power * (1 + self.lid_skew * u))


def random_eye(rng: Random, species: Species) -> Eye:
    return _random_human(rng) if species == "human" else _random_rodent(rng)


def _random_human(rng: Random) -> Eye:
    iris_shade = between(rng, 0.18, 0.9)
    bright = rng.random() < 0.07
    contrast = between(rng, 0.03, 0.5) if rng.random() < 0.65 else between(rng, 0.5, 0.85)
    plain = rng.random() < 0.07
    wide = between(rng, 1, 2.2) if plain else 1.0
    return Eye(
        iris_radius=between(rng, 0.36, 0.56),
        orbit_radius=between(rng, 0.55, 0.85),
        centre_u=rng.normal(0, 0.12),
        centre_v=rng.normal(-0.04, 0.06),
        pupil_offset=(rng.normal(0, 0.06), rng.normal(0, 0.06)),
        pupil_ratio=1 - min(abs(rng.normal(0, 0.09)), 0.3),
        pupil_angle_rad=between(rng, 0, math.pi),
        upper_lid=between(rng, 0.25, 0.62) * wide,
        lower_lid=between(rng, 0.2, 0.48) * wide,
        lid_power=between(rng, 0.65, 1.15),
        lid_skew=rng.normal(0, 0.2),
        lid_arch=rng.normal(0.04, 0.12),
        lid_follow=between(rng, 0.3, 0.95),
        lower_lid_share=between(rng, 0.03, 0.4),
        iris_shade=iris_shade * (0.6 if bright else 1),
        pupil_shade=iris_shade * (log_between(rng, 0.9, 3) if bright else contrast),
        sclera_shade=max(between(rng, 0.5, 1.3), iris_shade * between(rng, 1.0, 1.5)),
        detail=between(rng, 0, 0.15) if plain else between(rng, 0.5, 1.3),
    )


def _random_rodent(rng: Random) -> Eye:
    bright = rng.random() < 0.33
    iris_shade = log_between(rng, 0.07, 0.4 if bright else 0.75)
    height = between(rng, 0.4, 1.05)
    return Eye(
        species="rodent",
        iris_radius=between(rng, 0.8, 1.1),
        orbit_radius=between(rng, 0.5, 0.8),
        centre_u=rng.normal(0, 0.1),
        centre_v=rng.normal(0, 0.1),
        pupil_offset=(rng.normal(0, 0.06), rng.normal(0, 0.06)),
        pupil_ratio=1 - min(abs(rng.normal(0, 0.1)), 0.3),
        pupil_angle_rad=between(rng, 0, math.pi),
        upper_lid=height * between(rng, 0.85, 1.15),
        lower_lid=height * between(rng, 0.8, 1.1),
        lid_power=between(rng, 0.48, 0.95),
        lid_skew=rng.normal(0, 0.18),
        lid_arch=rng.normal(0, 0.08),
        lid_follow=0.1,
        lower_lid_share=between(rng, 0.25, 0.55),
        iris_shade=iris_shade,
        pupil_shade=iris_shade * (log_between(rng, 1.4, 6) if bright else between(rng, 0.12, 0.85)),
        sclera_shade=iris_shade * log_between(rng, 0.6, 2.6),
        detail=between(rng, 0.5, 1.3),
    )
