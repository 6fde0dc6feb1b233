"""Finding a pupil: the locator proposes, and the segmenter examines."""

from collections.abc import Callable, Iterable, Sequence
from math import hypot, sqrt
from typing import NamedTuple

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.pupil.confidence import is_measurable
from oculet.pupil.crop import Window
from oculet.pupil.locator import Candidate, look_around, look_everywhere
from oculet.pupil.models import PupilModels
from oculet.pupil.segmenter import Reading, WindowReader

# Whether a pupil at (x, y) may belong to this track.
Territory = Callable[[float, float], bool]

SMALLEST_PUPIL_PX = 4.0
MIN_SCORE = 0.25
_WORTH_A_LOOK = 0.15
SURE_SCORE = 0.7

# The sizes to which a search shrinks the picture.
QUICK_PX = (40, 80, 160, 320)
THOROUGH_PX = (36, 56, 84, 126, 190, 280, 420, 630)

_GOOD_FIT, _FAIR_FIT = 0.14, 0.45
_EASIEST_PUPIL_PX = 10
_SPECK_PX = 12
_INNER_SHARE = 0.55


class Find(NamedTuple):
    """A reading, and how sure both networks are that it is of a pupil."""

    score: float
    reading: Reading


class Finds(NamedTuple):
    """Separate pupils, best first, and the locator's best scores for a closed eye and for any eye."""

    pupils: list[Find]
    closed_score: float
    eye_score: float

    @property
    def is_sure(self) -> bool:
        return bool(self.pupils) and self.pupils[0].score > SURE_SCORE


def anywhere(x_px: float, y_px: float) -> bool:
    return True


def size_for(image: Image, diameter_px: float) -> tuple[int]:
    """The one size to search at for a pupil whose diameter is known."""
    size_px = round(sqrt(image.size) * _EASIEST_PUPIL_PX / max(diameter_px, _EASIEST_PUPIL_PX))
    return (min(max(size_px, QUICK_PX[0]), QUICK_PX[-1]),)


def window_for(image: Image, x_px: float, y_px: float, diameter_px: float) -> Window:
    """The segmenter's window, kept on the picture and within reason for its size."""
    height, width = image.shape
    diameter_px = min(max(diameter_px, SMALLEST_PUPIL_PX), 1.5 * max(width, height))
    return Window.around(min(max(x_px, 0), width - 1), min(max(y_px, 0), height - 1), diameter_px)


def settle(reader: WindowReader, images: Sequence[Image], window: Window, misfit: float = _GOOD_FIT) -> Reading:
    """Read the window, and follow the pupil in it until the window fits."""
    reading = reader.read(images, window)
    for _ in range(3):
        if reading.pupil_chance < 0.2 or reading.misfit < misfit:
            break
        window = window_for(images[0], *reading.ellipse[:3])
        if window == reading.window:
            break
        reading = reader.read(images, window)
    return reading


class Searcher:
    """`images` are always the segmenter's frames, of which the middle one is searched."""

    def __init__(self, models: PupilModels) -> None:
        self._locator = models.locator
        self._reader = WindowReader(models)

    def nearby(self, images: Sequence[Image], x_px: float, y_px: float, diameter_px: float) -> Finds:
        sighting = look_around(self._locator, images[len(images) // 2], x_px, y_px, 4 * diameter_px)
        likely = [candidate for candidate in sighting.candidates[:2] if candidate.score > MIN_SCORE]
        here = sighting._replace(candidates=[each for each in sighting.candidates if each.distance(x_px, y_px) < 2])
        return Finds(self._examine(images, likely, []), here.closed_score, here.eye_score)

    def everywhere(
        self, images: Sequence[Image], sizes_px: tuple[int, ...], territory: Territory = anywhere, wanted: int = 1
    ) -> Finds:
        """From coarse to fine. Any but the thorough search stops once it is sure of `wanted` pupils."""
        pupils: list[Find] = []
        closed_score, eye_score, thorough = 0.0, 0.0, sizes_px == THOROUGH_PX
        for sighting in look_everywhere(self._locator, images[len(images) // 2], sizes_px):
            closed_score, eye_score = max(closed_score, sighting.closed_score), max(eye_score, sighting.eye_score)
            likely = [each for each in sighting.candidates if thorough or each.score > _WORTH_A_LOOK]
            likely = [each for each in likely if territory(each.x_px, each.y_px)]
            pupils = self._examine(images, likely[: wanted + 1], pupils)
            if not thorough and len(pupils) >= wanted and pupils[wanted - 1].score > SURE_SCORE:
                break
        pupils[:wanted] = [self._innermost(images, find) for find in pupils[:wanted]]
        return Finds([find for find in pupils if territory(*find.reading.ellipse[:2])], closed_score, eye_score)

    def score(self, image: Image, reading: Reading, enough: float | None = None) -> float:
        """The reading's confidence, times the locator's agreement from near and from far.

        From near, a whole dark eye proves to hold a smaller pupil; from far, a mole proves to have no eye around it.
        One view will do if it scores more than `enough`.
        """
        if reading.is_flat:
            return 0.0
        own = reading.confidence * min(reading.ellipse.major_px / _SPECK_PX, 1)
        far = self._support(image, reading, 2.2)
        if enough is not None and own * far > enough:
            return own * far
        if far < SURE_SCORE:
            far = max(far, self._support(image, reading, 4.5))
        return own * (self._support(image, reading, 1.4) + far) / 2

    def shows_eye(self, image: Image, at: Ellipse, besides: Ellipse) -> bool:
        """Whether there is an eye, open or closed, about a place, other than the one whose pupil is known."""
        near, far = (look_around(self._locator, image, *at[:2], reach * at.major_px) for reach in (3, 6))
        others = [each for each in far.candidates if each.distance(*at[:2]) < each.distance(*besides[:2])]
        return max([near.eye_score, *(each.score for each in others)]) > MIN_SCORE

    def _innermost(self, images: Sequence[Image], find: Find) -> Find:
        """An iris, or a rodent's whole eye, looks like a pupil; a fair pupil inside it is the better reading."""
        x_px, y_px, major_px, minor_px, _ = find.reading.ellipse

        def is_inside(x: float, y: float, diameter_px: float) -> bool:
            return diameter_px < 0.7 * major_px and hypot(x - x_px, y - y_px) < 0.45 * minor_px

        candidates = look_around(self._locator, images[len(images) // 2], x_px, y_px, 0.9 * major_px).candidates
        inner = self._examine(images, [each for each in candidates if each.score > 0.3 and is_inside(*each[1:])], [])
        fair = inner and inner[0].score > _INNER_SHARE * find.score and is_inside(*inner[0].reading.ellipse[:3])
        return inner[0] if fair else find

    def _support(self, image: Image, reading: Reading, reach_diameters: float) -> float:
        x_px, y_px, major_px, _, _ = reading.ellipse
        candidates = look_around(self._locator, image, x_px, y_px, reach_diameters * major_px).candidates
        return max((each.score * _agreement(each, reading) for each in candidates), default=0)

    def _examine(self, images: Sequence[Image], candidates: Iterable[Candidate], known: list[Find]) -> list[Find]:
        """`known`, and those candidates that prove to be pupils."""
        image, finds = images[len(images) // 2], list(known)
        for candidate in candidates:
            if any(_agreement(candidate, find.reading) > 0.9 for find in finds):
                continue
            reading = settle(self._reader, images, window_for(image, *candidate[1:]))
            fits = is_measurable(reading) and reading.misfit < _FAIR_FIT
            if fits and (score := self.score(image, reading)) > _WORTH_A_LOOK:
                finds.append(Find(score, reading))
        separate: list[Find] = []
        for find in sorted(finds, key=lambda find: -find.score):
            if not any(_same_eye(find.reading, better.reading) for better in separate):
                separate.append(find)
        return separate


def _agreement(candidate: Candidate, reading: Reading) -> float:
    """1 for the same place and size, falling to 0."""
    x_px, y_px, major_px, _, _ = reading.ellipse
    ratio = max(candidate.diameter_px / major_px, major_px / candidate.diameter_px)
    return min(max(2 - 4 * candidate.distance(x_px, y_px), 0), 1) * min(max((1.9 - ratio) / 0.6, 0), 1)


def _same_eye(first: Reading, second: Reading) -> bool:
    a, b = first.ellipse, second.ellipse
    return hypot(a.x_px - b.x_px, a.y_px - b.y_px) < 1.5 * max(a.major_px, b.major_px)
