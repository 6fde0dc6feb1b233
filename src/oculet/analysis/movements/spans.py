"""What both detectors report."""

from typing import NamedTuple

from oculet.analysis.series import Flags, Floats
from oculet.analysis.timeline import Timeline

_BRIDGED_LOSS_S = 0.075


class Saccades(NamedTuple):
    """In order, and not overlapping. The eye wobbles from `end_s` until `settled_s`."""

    start_s: Floats
    end_s: Floats
    settled_s: Floats
    unusable: Flags
    """For each sample: missing, or disturbed by the lid."""


def bridged_s(timeline: Timeline) -> float:
    """The longest time between two usable samples across which the eye still counts as followed."""
    return timeline.step_s + max(_BRIDGED_LOSS_S, timeline.step_s / 2)
