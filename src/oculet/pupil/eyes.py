"""The eyes within one region of the picture: one, or a pair whose tracks must never swap."""

from collections.abc import Sequence

from oculet.images import Image
from oculet.pupil.budget import SearchBudget
from oculet.pupil.confidence import Verdict
from oculet.pupil.follower import Follower
from oculet.pupil.models import PupilModels
from oculet.pupil.search import QUICK_PX, SURE_SCORE, Searcher, Territory


class OneEye:
    def __init__(self, models: PupilModels) -> None:
        self._follower = Follower(models, Searcher(models))

    def reset(self) -> None:
        self._follower.reset()

    def step(self, images: Sequence[Image]) -> list[Verdict]:
        return [self._follower.step(images)]


class TwoEyes:
    """Eye 0 is the left one in the picture, or the upper one if they are stacked.

    Each track keeps to its side of a line between the two. Until both have been seen, that line halves the picture.
    """

    def __init__(self, models: PupilModels) -> None:
        self._searcher = Searcher(models)
        self._followers = [Follower(models, self._searcher) for _ in range(2)]
        self.reset()

    def reset(self) -> None:
        self._budget = SearchBudget()
        self._axis: int | None = None
        for follower in self._followers:
            follower.reset()

    def step(self, images: Sequence[Image]) -> list[Verdict]:
        if self._axis is None and (verdicts := self._find_pair(images)):
            return verdicts
        height, width = images[0].shape
        axis = int(height > width) if self._axis is None else self._axis
        first, second = (follower.place for follower in self._followers)
        middle_px = (first[axis] + second[axis]) / 2 if first and second else (width, height)[axis] / 2
        if first and second:
            self._axis = axis
        return [each.step(images, _side(axis, middle_px, eye)) for eye, each in enumerate(self._followers)]

    def _find_pair(self, images: Sequence[Image]) -> list[Verdict] | None:
        if not self._budget.allows(images[len(images) // 2]):
            return None
        finds = self._searcher.everywhere(images, QUICK_PX, wanted=2).pupils[:2]
        if len(finds) < 2 or finds[1].score < SURE_SCORE / 2:
            return None
        first, second = (find.reading.ellipse for find in finds)
        self._axis = axis = int(abs(first.y_px - second.y_px) > abs(first.x_px - second.x_px))
        finds.sort(key=lambda find: find.reading.ellipse[axis])
        return [follower.adopt(images, find) for follower, find in zip(self._followers, finds, strict=True)]


def _side(axis: int, middle_px: float, eye: int) -> Territory:
    return lambda x_px, y_px: ((x_px, y_px)[axis] > middle_px) == bool(eye)
