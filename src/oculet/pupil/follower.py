"""Staying with one pupil from frame to frame, and getting it back after a blink or a loss."""

from collections.abc import Sequence
from math import hypot

import cv2

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.pupil.confidence import Verdict, is_measurable
from oculet.pupil.crop import Window, resample
from oculet.pupil.models import PupilModels
from oculet.pupil.search import MIN_SCORE, SURE_SCORE, Find, Searcher, Territory, anywhere, settle, window_for
from oculet.pupil.segmenter import Reading, WindowReader

_CLOSED_SCORE = 0.25
_SAME_EYE_DIAMETERS = 3.5
_AUDIT_FRAMES = 128


class SearchBudget:
    """Rations searches of the whole picture: a few at once when it changes, and few in the long run."""

    _BURST = 4
    _FRAMES_PER_SEARCH = 24
    _CHANGE_LEVELS = 6

    def __init__(self) -> None:
        self._credit = float(self._BURST)
        self._searched: Image | None = None
        self._waited = 0

    def refill(self) -> None:
        self._credit, self._searched = self._BURST, None

    def allows(self, image: Image) -> bool:
        """Call once for each frame in which a search would be welcome."""
        self._credit = min(self._credit + 1 / self._FRAMES_PER_SEARCH, self._BURST)
        self._waited += 1
        if self._credit < 1:
            return False
        thumbnail = resample(resample(image, 64, 64), 16, 16)
        unchanged = (
            self._searched is not None and cv2.norm(thumbnail, self._searched, cv2.NORM_INF) < self._CHANGE_LEVELS
        )
        if unchanged and self._waited < 2 * self._FRAMES_PER_SEARCH:
            return False
        self._credit, self._searched, self._waited = self._credit - 1, thumbnail, 0
        return True


class Follower:
    """One track. `place` is where its pupil was last seen."""

    def __init__(self, models: PupilModels, searcher: Searcher) -> None:
        self._reader, self._searcher = WindowReader(models), searcher
        self.reset()

    def reset(self) -> None:
        self.place: Ellipse | None = None
        self._window: Window | None = None
        self._budget = SearchBudget()
        self._lost_frames = 0
        self._until_audit = 0
        self._closed = False
        self._searches = 0
        # A frame in which the pupil was beyond doubt, and where. Any other eye in that frame is not this one.
        self._proof: tuple[Image, Ellipse] | None = None

    def adopt(self, images: Sequence[Image], find: Find) -> Verdict:
        self._until_audit = _AUDIT_FRAMES if find.score > SURE_SCORE else _AUDIT_FRAMES // 16
        if find.score > SURE_SCORE * 0.7:
            self._proof = images[len(images) // 2], find.reading.ellipse
        return self._keep(find.reading)

    def step(self, images: Sequence[Image], territory: Territory = anywhere) -> Verdict:
        """Measure the middle one of the segmenter's frames."""
        reading = None
        if self._window is not None:
            reading = settle(self._reader, images, self._window)
            if is_measurable(reading) and territory(*reading.ellipse[:2]):
                self._until_audit -= 1
                if self._until_audit > 0 and not self._is_surprising(reading):
                    return self._keep(reading)
                if verdict := self._audit(images, reading, territory):
                    return verdict
        return self._recover(images, reading, territory)

    def _is_surprising(self, reading: Reading) -> bool:
        """A lash or a shadow can pass for a pupil in the narrow window, most of all during a blink."""
        assert self.place is not None
        return self._lost_frames > 0 or not 0.75 < reading.ellipse.major_px / self.place.major_px < 1.33

    def _keep(self, reading: Reading) -> Verdict:
        self.place, self._window, self._lost_frames, self._closed = reading.ellipse, reading.window, 0, False
        return Verdict("ok", reading)

    def _audit(self, images: Sequence[Image], reading: Reading, territory: Territory) -> Verdict | None:
        """Ask the locator for a second opinion, and look for something better if it is not sure."""
        image = images[len(images) // 2]
        find = Find(reading.confidence * self._searcher.support(image, reading), reading)
        if find.score > SURE_SCORE:
            self._budget.refill()
        elif not self._lost_frames and self._budget.allows(image):
            other = self._first_own(self._searcher.everywhere(images, thorough=False, territory=territory).pupils)
            if other and other.score > 1.5 * find.score:
                find = other
        return self.adopt(images, find) if find.score > MIN_SCORE / 2 else None

    def _recover(self, images: Sequence[Image], reading: Reading | None, territory: Territory) -> Verdict:
        image = images[len(images) // 2]
        self._lost_frames += 1
        shut = reading is not None and (reading.closed_chance > 0.5 or _is_covered(reading))
        recent = self._lost_frames < 16
        if self.place is not None and (self._lost_frames % 2 == 0 if shut or self._closed else recent):
            window = window_for(image, *self.place[:3])
            middle = (window.side_px - 1) / 2
            finds = self._searcher.nearby(images, window.left_px + middle, window.top_px + middle, self.place.major_px)
            if find := self._first_own([each for each in finds.pupils if territory(*each.reading.ellipse[:2])]):
                return self.adopt(images, find)
            self._closed = finds.closed_score > _CLOSED_SCORE
        # A blink needs no wider search, unless it goes on.
        if not (shut and self._lost_frames < 8) and self._budget.allows(image):
            # The finest scales are costly, and matter only for a tiny pupil that has yet to be found.
            thorough = self.place is None and self._searches % 16 == 0
            self._searches += 1
            finds = self._searcher.everywhere(images, thorough=thorough, wanted=1, territory=territory)
            if find := self._first_own(finds.pupils):
                return self.adopt(images, find)
            if self.place is None:
                self._closed = finds.closed_score > _CLOSED_SCORE
        blank = reading is not None and reading.pupil_chance + reading.closed_chance < 0.02
        return Verdict("closed" if shut or (self._closed and not blank) else "no_pupil", None)

    def _first_own(self, finds: Sequence[Find]) -> Find | None:
        """The best find that is not another eye."""
        for find in finds:
            if self._proof is None or self.place is None:
                return find
            x_px, y_px, major_px, _, _ = find.reading.ellipse
            image, then = self._proof
            reach_px = _SAME_EYE_DIAMETERS * max(major_px, then.major_px)
            near = any(hypot(x_px - own.x_px, y_px - own.y_px) < reach_px for own in (then, self.place))
            inside = 0 <= x_px < image.shape[1] and 0 <= y_px < image.shape[0]
            if near or (inside and not self._searcher.shows_eye(image, x_px, y_px, major_px)):
                return find
        return None


def _is_covered(reading: Reading) -> bool:
    return reading.pupil_chance + reading.closed_chance > 0.8 and reading.visible_share < 0.6
