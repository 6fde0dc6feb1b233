"""One person's eye region, and how its lids turn about the eyeball."""

from dataclasses import dataclass

import numpy as np

from oculet.synthetic.heads.eyes import EYEBALL_RADIUS_MM, gaze_axes
from oculet.synthetic.heads.lids import LID_RADIUS_MM, EyeState
from oculet.synthetic.heads.sheet import Array, ramp
from oculet.synthetic.sockets.material import EyeRegions

# Vertices of the shape model, from the inner corner to the outer one.
UPPER_EDGE, LOWER_EDGE = [33, 25, 13, 14, 15, 16, 17, 18, 132, 131], [33, 28, 0, 8, 7, 1, 2, 6, 130, 131]
UPPER_LASH_LINE, LOWER_LASH_LINE = [24, 23, 22, 21, 20, 19, 93], [10, 9, 3, 4, 5, 113]
_ON_EYEBALL = [12, *UPPER_EDGE[2:], *LOWER_EDGE[2:-1]]
_NARROWEST_OPEN_RAD = 0.22


@dataclass(frozen=True)
class Socket:
    """The vertices at rest, and each one's share in the turn of either lid."""

    rest_mm: Array
    upper_share: Array
    lower_share: Array
    arch: Array  # 1 at the middle of the lids and 0 at their corners
    gap_rad: Array  # between the lids' edges, at each vertex's x
    upper_gain: float
    lower_gain: float
    upper_drop_rad: float
    lower_rise_rad: float
    blink_rise: float

    def posed(self, state: EyeState) -> Array:
        """The vertices with the lids where this gaze and blink put them."""
        down_rad = -state.pitch_rad
        lid_rad = down_rad * self.upper_gain * (1 if down_rad > 0 else 0.8) + self.upper_drop_rad
        upper = self.arch * (lid_rad + state.droop_mm / LID_RADIUS_MM)
        lower = self.arch * (down_rad * self.lower_gain - self.lower_rise_rad - state.squint_mm / LID_RADIUS_MM)
        gap = np.maximum(self.gap_rad + lower - upper, np.minimum(self.arch * _NARROWEST_OPEN_RAD, self.gap_rad))
        upper = self.gap_rad + lower - gap * (1 - state.blink * (1 - self.blink_rise))
        lower = lower - self.blink_rise * state.blink * gap
        turn = upper * self.upper_share + lower * self.lower_share
        x, y, z = self.rest_mm.T
        posed = np.column_stack([x, y * np.cos(turn) - z * np.sin(turn), y * np.sin(turn) + z * np.cos(turn)])
        # The lids rest on the eyeball, and the cornea lifts them.
        radius_mm = np.linalg.norm(posed, axis=1)
        lift_mm = ramp(posed @ gaze_axes(state)[2] / radius_mm, 0.82, 1) * ramp(radius_mm, 17, 14)
        wanted_mm = np.maximum(radius_mm, EYEBALL_RADIUS_MM + 0.9)
        wanted_mm[_ON_EYEBALL] = EYEBALL_RADIUS_MM + 0.2
        posed *= ((wanted_mm + 0.7 * lift_mm) / radius_mm)[:, None]
        return posed


def gap_mm(posed_mm: Array) -> float:
    """The widest opening between the lids."""
    upper, lower = posed_mm[UPPER_EDGE], posed_mm[LOWER_EDGE]
    return max(float((np.interp(upper[:, 0], *lower.T[:2]) - upper[:, 1]).max()), 0.0)


def random_socket(regions: EyeRegions, random: np.random.Generator) -> Socket:
    """A shape from the model, with lids from wide open to narrow and hooded."""
    rest = regions.mean_mm + np.tensordot(random.normal(0, 1, len(regions.modes_mm)), regions.modes_mm, 1)
    x, y, _ = regions.mean_mm.T
    upper_y, lower_y = (np.interp(x, x[edge], y[edge]) for edge in (UPPER_EDGE, LOWER_EDGE))
    above = y < (upper_y + lower_y) / 2
    elevation_rad = np.arctan2(rest[:, 1], -rest[:, 2])
    upper_rad, lower_rad = (np.interp(x, x[edge], elevation_rad[edge]) for edge in (UPPER_EDGE, LOWER_EDGE))
    narrow = random.random() < 0.3
    hood = above * ramp(upper_y - y, 1.5, 4.5) * ramp(upper_y - y, 18, 7) * ramp(np.abs(x), 24, 10)
    rest += np.outer(hood, (0, 1, -0.6)) * random.uniform(0, 3 if narrow else 1)
    rest[:, 1] -= random.normal(0.03 * narrow, 0.03) * x * ramp(np.hypot(x, y), 30, 15)
    along = np.interp(x, x[[UPPER_EDGE[0], UPPER_EDGE[-1]]], (-1, 1))
    return Socket(
        rest_mm=rest,
        upper_share=above * ramp(upper_y - y, random.uniform(5, 10), 1.2),
        lower_share=~above * ramp(y - lower_y, random.uniform(6, 11), 1),
        arch=(1 - along**2) ** 0.8,
        gap_rad=np.maximum(lower_rad - upper_rad, 0),
        upper_gain=random.uniform(0.7, 1.1),
        lower_gain=random.uniform(0.2, 0.55),
        upper_drop_rad=random.normal(0.07 if narrow else -0.01, 0.04),
        lower_rise_rad=random.normal(0.04 if narrow else 0.0, 0.03),
        blink_rise=random.uniform(0.02, 0.3),
    )
