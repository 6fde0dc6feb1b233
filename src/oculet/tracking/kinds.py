"""What the two halves have in common, and how a run finds each half's parts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

from oculet.images import Image
from oculet.samples.frame import Frame

Draw = Callable[[Image, Any], object]
# Takes each frame with its samples, one for each eye.
Sink = Callable[[Frame, Sequence[Any]], None]


class Tracker(Protocol):
    def track(self, frames: Iterable[Frame]) -> Iterator[Any]: ...

    def reset(self) -> None: ...

    def describe(self) -> dict[str, Any]: ...


def make_tracker(kind: str, options: Mapping[str, Any]) -> Tracker:
    if kind == "pupil":
        from oculet.pupil import PupilTracker

        return PupilTracker(**options)
    from oculet.gaze import GazeTracker

    return GazeTracker(**options)


def drawer(kind: str) -> Draw:
    if kind == "pupil":
        from oculet.pupil.draw import draw_pupil

        return draw_pupil
    from oculet.gaze.draw import draw_gaze

    return draw_gaze
