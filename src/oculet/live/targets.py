"""The targets that were shown, and the samples that arrived meanwhile."""

from collections.abc import Sequence
from math import isfinite

from oculet.errors import OculetError
from oculet.streams.events import Sample, Target

MAX_RUN_S = 600.0
MAX_TARGETS = 150_000


class TargetRun:
    """Keeps nothing until the first target, and gives up after MAX_RUN_S, so that a forgotten run cannot grow."""

    def __init__(self) -> None:
        self.targets: list[Target] = []
        self.samples: list[Sample] = []
        self._too_long = False

    def add_target(self, target: Target) -> None:
        if self.targets and target.time_s < self.targets[-1].time_s:
            raise OculetError("a target cannot appear before the one that it follows")
        if len(self.targets) >= MAX_TARGETS:
            raise OculetError(f"one calibration can have at most {MAX_TARGETS} target positions")
        # Callers may name a resting target again with every frame that they draw.
        if not self.targets or target[1:] != self.targets[-1][1:]:
            self.targets.append(target)

    def add_samples(self, samples: Sequence[Sample]) -> None:
        if not self.targets or not isfinite(self.targets[-1].x_px):
            return
        if samples[0].time_s - self.targets[0].time_s > MAX_RUN_S:
            self._too_long = True
        else:
            self.samples += [sample._replace(detail=None) for sample in samples]

    def table(self, end_s: float) -> dict[str, list[float]]:
        """The targets in the form that `Calibration` takes."""
        if self._too_long:
            raise OculetError(f"the targets took over {MAX_RUN_S / 60:g} minutes; show them again")
        ends_s = [*(target.time_s for target in self.targets[1:]), end_s]
        spans = zip(self.targets, ends_s, strict=False)
        shown = [(target, end) for target, end in spans if isfinite(target.x_px) and end > target.time_s]
        if not shown:
            raise OculetError("no target was shown; call show_target for each one first")
        if not self.samples:
            raise OculetError("no frame arrived while the targets were shown")
        return {
            "x_px": [target.x_px for target, _ in shown],
            "y_px": [target.y_px for target, _ in shown],
            "start_s": [target.time_s for target, _ in shown],
            "end_s": [end for _, end in shown],
            "perpendicular": [int(target.perpendicular) for target, _ in shown],
        }
