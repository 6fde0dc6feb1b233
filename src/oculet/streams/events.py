"""What a running tracker tells its listeners. All times are on the tracker's clock."""

from collections.abc import Callable
from typing import NamedTuple

from oculet.samples.gaze import GazeSample
from oculet.samples.pupil import PupilSample

Sample = GazeSample | PupilSample


class Reading(NamedTuple):
    """The samples of one frame: one for gaze, or one for each eye."""

    samples: tuple[Sample, ...]
    calibrated: bool
    """False for pupils, for gaze with no screen point, and for the rough point."""


class Marker(NamedTuple):
    time_s: float
    label: str


class Target(NamedTuple):
    """Where the participant should look from `time_s` on; NaN once the target has gone."""

    time_s: float
    x_px: float
    y_px: float
    perpendicular: bool = False


Event = Reading | Marker | Target
Listener = Callable[[Event], object]
