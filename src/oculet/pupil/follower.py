"""Staying with one pupil from frame to frame, and getting it back after a blink or a loss."""

from collections.abc import Sequence
from math import hypot

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.pupil.budget import SearchBudget, Watch, is_blank
from oculet.pupil.confidence import Verdict, is_measurable
from oculet.pupil.crop import Window
from oculet.pupil.models import PupilModels
from oculet.pupil.outline import Outline
from oculet.pupil.search import (
    MIN_SCORE,
    QUICK_PX,
    SURE_SCORE,
    THOROUGH_PX,
    Find,
    Searcher,
    Territory,
    anywhere,
    settle,
    size_for,
    window_for,
)
from oculet.pupil.segmenter import Reading, WindowReader

_FAINT_EYE_SCORE, _EYE_SCORE = 0.04, 0.3
_SAME_EYE_DIAMETERS = 3.5
_AUDIT_FRAMES, _DOUBTFUL_AUDIT_FRAMES = 256, 24
_BLINK_FRAMES = 32
_THOROUGH_EVERY = 32
_PLAIN_CONFIDENCE = 0.8
_MOVE_MISFIT, _READ_AGAIN_MISFIT = 0.16, 0.3
_PATIENCE_FRAMES = 1000


class Follower:
    """One track. `place` is where its pupil was last seen.

    The segmenter alone follows a pupil that goes on as it was. Its window is narrow, and a clump of lashes can pass
    for a pupil there, so after any surprise, and now and then besides, the locator audits it.
    """

    def __init__(self, models: PupilModels, searcher: Searcher) -> None:
        self._reader, self._searcher = WindowReader(models), searcher
        self._outline = Outline(models.edge, self._reader.cuts) if models.edge else None
        self.reset()

    def reset(self) -> None:
        self.place: Ellipse | None = None
        self._window: Window | None = None
        self._budget, self._watch = SearchBudget(), Watch()
        if self._outline:
            self._outline.forget()
        self._lost_frames = self._until_audit = self._searches = self._searched_at = 0
        self._closed = self._trusted = self._search_owed = False
        self._home: Reading | None = None  # the last trusted reading, to go back to after a false one
        self._usual_score = self._audited_confidence = self._eye_score = 0.0
        # A frame in which the pupil was plain, and where. Any other eye in that frame is not this one.
        self._proof: tuple[Image, Ellipse] | None = None
        self._rival: Ellipse | None = None  # where another eye has been seen

    def adopt(self, images: Sequence[Image], find: Find) -> Verdict:
        self._trusted = find.score > max(0.7 * self._usual_score, SURE_SCORE / 2)
        self._usual_score = max(find.score, 0.9 * self._usual_score + 0.1 * find.score)
        self._until_audit = _AUDIT_FRAMES if self._trusted else _DOUBTFUL_AUDIT_FRAMES
        self._audited_confidence = find.reading.confidence
        if self._trusted:
            self._proof = images[len(images) // 2], find.reading.ellipse
            self._budget.refill()
        return self._keep(images[0], find.reading)

    def step(self, images: Sequence[Image], territory: Territory = anywhere) -> Verdict:
        """Measure the middle one of the segmenter's frames."""
        image = images[len(images) // 2]
        if self._outline and (reading := self._outline.follow(image)):
            self._until_audit -= 1
            self.place, self._window = reading.ellipse, reading.window
            if self._trusted:
                self._home = reading
            return Verdict("ok", reading)
        if self._window is None:
            return self._recover(images, None, territory)
        if self._lost_frames and self._watch.is_unchanged(image, self._window) and not self._search_owed:
            self._lost_frames += 1
            return self._search(images, territory) or self._missing()
        reading = settle(self._reader, images, self._window, _READ_AGAIN_MISFIT)
        if is_measurable(reading) and territory(*reading.ellipse[:2]):
            self._until_audit -= 1
            if self._until_audit > 0 and self._is_alike(reading) and reading.confidence > self._confidence_needed():
                return self._keep(image, reading)
            if verdict := self._audit(images, reading, territory):
                return verdict
        return self._recover(images, reading, territory)

    def _is_alike(self, reading: Reading) -> bool:
        return self.place is not None and 0.75 < reading.ellipse.major_px / self.place.major_px < 1.33

    def _confidence_needed(self) -> float:
        """To pass without an audit."""
        return _PLAIN_CONFIDENCE if self._lost_frames else min(self._audited_confidence - 0.12, _PLAIN_CONFIDENCE)

    def _keep(self, image: Image, reading: Reading) -> Verdict:
        if self._outline:
            reading = self._outline.correct(reading)
        self.place, self._lost_frames, self._closed = reading.ellipse, 0, False
        self._window = reading.window if reading.misfit < _MOVE_MISFIT else window_for(image, *self.place[:3])
        if self._trusted:
            self._home = reading
        return Verdict("ok", reading)

    def _audit(self, images: Sequence[Image], reading: Reading, territory: Territory) -> Verdict | None:
        image = images[len(images) // 2]
        enough = self._score_needed(reading) if self._until_audit > 0 and self._is_alike(reading) else None
        finds = [Find(self._searcher.score(image, reading, enough), reading)]
        # A track that was never sure may be on the wrong thing.
        if max(finds[0].score, self._usual_score) < SURE_SCORE and self._budget.allows(image):
            others = self._searcher.everywhere(images, QUICK_PX, territory).pupils
            finds = [other for other in others if other.score > 1.5 * finds[0].score] + finds
        return self._adopt_first(images, finds, territory)

    def _recover(self, images: Sequence[Image], reading: Reading | None, territory: Territory) -> Verdict:
        self._lost_frames += 1
        if self._lost_frames == 1:
            self._watch.forget()
            self._searched_at = -1
            if self._home:
                self.place, self._window = self._home.ellipse, self._home.window
        if reading is None or self.place is None:
            return self._search(images, territory) or self._missing()
        if self._watch.changed or self._search_owed:
            # Every other frame is enough to find the pupil within two.
            self._search_owed = self._lost_frames == self._searched_at + 1
            if not self._search_owed:
                self._searched_at = self._lost_frames
                finds = self._searcher.nearby(images, *self.place[:3])
                if verdict := self._adopt_first(images, finds.pupils, territory):
                    return verdict
                self._eye_score = finds.eye_score
        # The narrow window alone cannot tell a lid from any other smooth thing, nor the locator alone a shut eye.
        covered = reading.closed_chance + reading.pupil_chance * (reading.visible_share < 0.7)
        if covered < 0.4:
            self._closed = self._eye_score > _EYE_SCORE and reading.pupil_chance < 0.5
        else:
            doubt = 0.25 if self._closed else 4 if reading.is_flat else 1
            self._closed = self._eye_score > doubt * _FAINT_EYE_SCORE
        self._closed = self._closed and not (reading.is_flat and is_blank(images[len(images) // 2]))
        return self._search(images, territory) or self._missing()

    def _missing(self) -> Verdict:
        return Verdict("closed" if self._closed else "no_pupil", None)

    def _search(self, images: Sequence[Image], territory: Territory) -> Verdict | None:
        """Search the whole picture, if the budget allows. A closed eye is left alone, unless it stays closed."""
        if self.place and self._closed:
            if self._lost_frames % (2 * _BLINK_FRAMES):
                return None
        elif not self._budget.allows(images[len(images) // 2]):
            return None
        finds = self._searcher.everywhere(images, self._next_sizes_px(images), territory)
        # The finest sizes are costly, and matter only for a tiny pupil.
        if len(images) > 1 and self._searches % _THOROUGH_EVERY == (0 if self.place else 1) and not finds.is_sure:
            finds = self._searcher.everywhere(images, THOROUGH_PX, territory)
        if self.place is None:
            self._closed = finds.closed_score > _EYE_SCORE and not is_blank(images[len(images) // 2])
        return self._adopt_first(images, finds.pupils, territory)

    def _next_sizes_px(self, images: Sequence[Image]) -> tuple[int, ...]:
        self._searches += 1
        if self.place and self._lost_frames < _BLINK_FRAMES and self._lost_frames % 4:
            return size_for(images[0], self.place.major_px)
        return THOROUGH_PX if len(images) == 1 and self._searches % _THOROUGH_EVERY == 1 else QUICK_PX

    def _adopt_first(self, images: Sequence[Image], finds: Sequence[Find], territory: Territory) -> Verdict | None:
        for find in finds:
            ellipse = find.reading.ellipse
            # At the picture's edge, half of what would show a blot not to be a pupil is out of view.
            if self.place is None and _is_at_edge(ellipse, images[0]) and find.score < 2 * MIN_SCORE:
                continue
            if find.score > self._score_needed(find.reading) and territory(*ellipse[:2]) and self._is_own(ellipse):
                return self.adopt(images, find)
        return None

    def _score_needed(self, reading: Reading) -> float:
        """A pupil unlike the last must be nearly as plain as this eye's usually is; memory of that fades."""
        if self.place is None:
            return MIN_SCORE
        ratio = reading.ellipse.major_px / self.place.major_px
        if self._home and self._lost_frames < _BLINK_FRAMES and not 0.4 < ratio < 2.5:
            return self._usual_score
        share = 0.3 if self._is_alike(reading) and _apart_px(reading.ellipse, self.place) < self.place.major_px else 0.7
        return max(share * self._usual_score * (1 - self._lost_frames / _PATIENCE_FRAMES), MIN_SCORE / 3)

    def _is_own(self, pupil: Ellipse) -> bool:
        if self._proof is None or self.place is None:
            return True
        image, then = self._proof
        reach_px = _SAME_EYE_DIAMETERS * max(pupil.major_px, then.major_px)
        near = min(_apart_px(pupil, then), _apart_px(pupil, self.place)) < reach_px
        if near:
            return True
        if self._rival and _apart_px(pupil, self._rival) < _apart_px(pupil, self.place):
            return False
        if self._searcher.shows_eye(image, pupil, then):
            self._rival = pupil
            return False
        return True


def _is_at_edge(pupil: Ellipse, image: Image) -> bool:
    height, width = image.shape
    margin_px = min(pupil.x_px, pupil.y_px, width - pupil.x_px, height - pupil.y_px)
    return bool(margin_px < min(pupil.major_px, min(width, height) / 4))


def _apart_px(first: Ellipse, second: Ellipse) -> float:
    return hypot(first.x_px - second.x_px, first.y_px - second.y_px)
