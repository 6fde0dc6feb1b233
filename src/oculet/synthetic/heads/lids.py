"""Where the lids lie for a given gaze, and how the skin around them is pulled along."""

from dataclasses import dataclass

import numpy as np

from oculet.synthetic.heads.sheet import Array, ramp

COLUMNS_MM = np.linspace(-24, 24, 97, dtype=np.float32)  # from the eyeball's centre, along the head's x
LID_RADIUS_MM = 13.0
_NARROWEST_OPEN_MM = 2.6  # people keep the pupil clear however far down they look
_LASH_LINE_MM = 1.0


@dataclass(frozen=True)
class LidHabit:
    """How one person's lids differ from the portrait's, and how they follow the eye."""

    upper_drop_mm: float = 0.2
    lower_rise_mm: float = 0.0
    slant: float = 0.0  # how far the outer corner rises, per mm
    inner_fold_mm: float = 0.0  # how much an epicanthic fold shortens the opening
    outer_reach_mm: float = 0.0  # how much further the outer corner lies
    corner_drop_mm: float = 0.0
    upper_gain: float = 0.95  # lid angle per eye angle
    lower_gain: float = 0.42
    corner_gain: float = 0.08
    sideways_gain: float = 0.07
    crease_mm: float = 3.5
    blink_rise: float = 0.15  # the lower lid's share of a blink


@dataclass(frozen=True)
class EyeState:
    """One eye at one instant. Angles are relative to the head."""

    pitch_rad: float = 0.0
    yaw_rad: float = 0.0
    blink: float = 0.0  # 0 open, 1 shut
    droop_mm: float = 0.0
    squint_mm: float = 0.0
    smear_mm: float = 0.0  # motion blur from fast lids


@dataclass(frozen=True)
class Lids:
    """Curves over COLUMNS_MM, in mm below the eyeball's centre."""

    upper: Array
    lower: Array
    upper_shift: Array  # from the portrait
    lower_shift: Array
    unfolded: Array  # the part of the upper shift that draws lid skin out from under the crease
    sideways: Array  # how far the skin has slid along x
    crease_mm: float

    @property
    def gap_mm(self) -> float:
        """The widest opening."""
        return float((self.lower - self.upper).max())


def portrait_curves(points_mm: Array) -> Array:
    """Upper lid, lower lid, and position from the inner (-1) to the outer corner (1), over COLUMNS_MM."""
    inner, outer = points_mm[0, 0], points_mm[0, -1]
    along = np.clip((COLUMNS_MM - inner[0]) / (outer[0] - inner[0]) * 2 - 1, -1, 1)
    curves = []
    for lid in points_mm:
        knots = (lid[:, 0] - inner[0]) / (outer[0] - inner[0]) * 2 - 1
        curves.append(np.polyval(np.polyfit(knots, lid[:, 1], 4), along))
    return np.array([curves[0], np.maximum(*curves), along], np.float32)


def place_lids(curves: Array, habit: LidHabit, state: EyeState) -> Lids:
    """Move a portrait's lids to suit a person and their gaze."""
    upper, lower, along = curves
    outward = float(np.sign(along[-1]))
    arch = (1 - along**2) ** 0.8
    # The cornea lifts the part of each lid that it lies under.
    bulge = np.exp(-(((COLUMNS_MM + 11 * float(np.sin(state.yaw_rad))) / 7) ** 2)) - np.exp(-((COLUMNS_MM / 7) ** 2))
    bulge *= arch * habit.sideways_gain * 7
    down_mm = -LID_RADIUS_MM * float(np.sin(state.pitch_rad))
    corners = (habit.corner_drop_mm + habit.corner_gain * (down_mm + 10 * state.blink) * (1 + 0.4 * along)) * (1 - arch)
    both = (corners - habit.slant * outward * COLUMNS_MM) * ramp(np.abs(COLUMNS_MM), 22, 15)

    built = both + arch * habit.upper_drop_mm
    unfolded = arch * (down_mm * habit.upper_gain * (1 if down_mm > 0 else 0.8) + state.droop_mm) - bulge
    lower_shift = both + arch * (down_mm * habit.lower_gain - habit.lower_rise_mm - state.squint_mm) + bulge / 2
    gap = lower + lower_shift - upper - built - unfolded
    unfolded -= np.maximum(arch * _NARROWEST_OPEN_MM - gap, 0)
    gap = np.maximum(gap, arch * _NARROWEST_OPEN_MM)
    unfolded += (1 - habit.blink_rise) * state.blink * gap
    lower_shift -= habit.blink_rise * state.blink * gap
    reshaped = habit.inner_fold_mm * ramp(COLUMNS_MM * outward, 4, -11) + habit.outer_reach_mm * ramp(
        COLUMNS_MM * outward, -2, 12
    )
    pulled_mm = habit.sideways_gain * LID_RADIUS_MM * float(np.sin(state.yaw_rad))
    return Lids(
        upper=upper + built + unfolded,
        lower=lower + lower_shift,
        upper_shift=built + unfolded,
        lower_shift=lower_shift,
        unfolded=unfolded,
        sideways=(reshaped * outward - pulled_mm) * ramp(np.abs(COLUMNS_MM), 22, 14),
        crease_mm=habit.crease_mm,
    )


def columns_of(x_mm: Array) -> Array:
    """The nearest of COLUMNS_MM to each x."""
    columns: Array = np.clip(x_mm * 2 + 48.5, 0, len(COLUMNS_MM) - 1).astype(np.intp)
    return columns


def pull_skin(lids: Lids, x_mm: Array, y_mm: Array) -> tuple[Array, Array, Array, Array]:
    """For places on the face: the y in the portrait that they show, their share of freshly unfolded lid skin,
    and how far they lie above the upper lid's edge and below the lower lid's."""
    column = columns_of(x_mm)
    above, below = lids.upper[column] - y_mm, y_mm - lids.lower[column]
    shift, unfolded = lids.upper_shift[column], lids.unfolded[column] * 0.75
    crease = np.maximum(lids.crease_mm + unfolded, _LASH_LINE_MM + 1)
    to_crease = ramp(above, _LASH_LINE_MM, crease)
    upper_pull = unfolded * (1 - to_crease) + (shift - unfolded) * ramp(above, 13 + shift, crease)
    lower_pull = lids.lower_shift[column] * ramp(below, 9, 1.5)
    source_y = y_mm - np.where(above > below, upper_pull, lower_pull)
    fresh = (
        ramp(unfolded, 0.3, 3)
        * ramp(above, _LASH_LINE_MM - 0.3, _LASH_LINE_MM + 1.2)
        * ramp(above, crease + 2.5, crease - 1)
    )
    return source_y, fresh, above, below
