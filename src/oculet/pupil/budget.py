"""Keeping a closed eye and a long empty stretch cheap."""

import cv2

from oculet.images import Image
from oculet.pupil.crop import Window, cut, resample

_BURST = 4
_FRAMES_PER_SEARCH = 32
_FRAMES_PER_IDLE_SEARCH = 64
_CHANGE_LEVELS = 8


def _thumbnail(image: Image) -> Image:
    return resample(resample(image, 64, 64), 16, 16)


def is_blank(image: Image) -> bool:
    """Whether the picture shows nothing at all, as when the light is off."""
    darkest, brightest, _, _ = cv2.minMaxLoc(_thumbnail(image))
    return brightest - darkest < _CHANGE_LEVELS


class SearchBudget:
    """Rations searches of the whole picture: a few at once when it changes, and few in the long run."""

    def __init__(self) -> None:
        self._waited = 0
        self.refill()

    def refill(self) -> None:
        self._credit = float(_BURST)
        self._searched: Image | None = None

    def allows(self, image: Image) -> bool:
        """Call once for each frame in which a search would be welcome."""
        self._credit = min(self._credit + 1 / _FRAMES_PER_SEARCH, _BURST)
        self._waited += 1
        if self._credit < 1:
            return False
        thumbnail = _thumbnail(image)
        unchanged = self._searched is not None and cv2.norm(thumbnail, self._searched, cv2.NORM_INF) < _CHANGE_LEVELS
        if unchanged and self._waited < _FRAMES_PER_IDLE_SEARCH:
            return False
        self._credit, self._searched, self._waited = self._credit - 1, thumbnail, 0
        return True


class Watch:
    """Tells when a window looks as it did when it was last examined, so that the answer would be the same."""

    _MAX_FRAMES = 12
    _SHARE_OF_RANGE = 0.1

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._frames_left = 0
        self._examined: Image | None = None
        self._levels = 0.0
        self.changed = True

    def is_unchanged(self, image: Image, window: Window) -> bool:
        """After False, the caller examines the window."""
        thumbnail = cut(image, window, 16)
        self.changed = self._examined is None or cv2.norm(thumbnail, self._examined, cv2.NORM_INF) > self._levels
        if self._frames_left and not self.changed:
            self._frames_left -= 1
            return True
        darkest, brightest, _, _ = cv2.minMaxLoc(thumbnail)
        self._examined = thumbnail
        self._levels = min(self._SHARE_OF_RANGE * (brightest - darkest), _CHANGE_LEVELS) + 1
        self._frames_left = self._MAX_FRAMES
        return False
