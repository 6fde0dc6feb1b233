"""Frames in, pupil samples out."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from math import nan
from typing import Any

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.images import Image, to_grey
from oculet.pupil.confidence import Verdict
from oculet.pupil.eyes import OneEye, TwoEyes
from oculet.pupil.finish import visible_part
from oculet.pupil.iris import IrisScale
from oculet.pupil.models import load_models
from oculet.pupil.settings import check_eyes, check_radius, check_regions, check_scale
from oculet.pupil.whole_frame import ARCHITECTURE, WholeFrame
from oculet.samples.frame import Frame
from oculet.samples.pupil import PupilMask, PupilSample

CLOSING_PX = 0
MEDIAN_PX = 0

_IRIS_FRAMES = 7
_MAX_HELD_FRAMES = 30


class PupilTracker:
    """Measures the pupil in close-up pictures of an eye, and gives one sample per frame and eye.

    Args:
        roi: Look only in this (x, y, width, height). Several regions give one track each, numbered in `eye`.
        eyes: 2 finds two eyes in the picture or region. Eye 0 is the left one in the picture.
        stills: The pictures are unrelated, so search each one afresh.
        mm_per_px: The picture's scale at the pupil. Adds `diameter_mm`.
        iris_mm: The iris's true diameter, about 11.7 in adults, from which the tracker works out that scale.
        closing_px: Radius of the morphological closing of the visible mask, in the 64 px crop; 0 for none.
        median_px: Radius of the weighted median that follows it; 0 for none.
        masks: Keep each mask in its sample's `detail`, for `oculet.pupil.draw.full_mask`.
        model: A file from `oculet train pupil`, in place of the model that ships.
    """

    def __init__(
        self,
        *,
        roi: Sequence[float] | Sequence[Sequence[float]] | None = None,
        eyes: int = 1,
        stills: bool = False,
        mm_per_px: float | None = None,
        iris_mm: float | None = None,
        closing_px: int = CLOSING_PX,
        median_px: int = MEDIAN_PX,
        masks: bool = False,
        model: PathLike | None = None,
    ) -> None:
        self._regions = check_regions(roi)
        eyes = check_eyes(eyes, self._regions)
        check_scale(mm_per_px, iris_mm)
        self._stills, self._masks, self._mm_per_px, self._iris_mm = stills, masks, mm_per_px, iris_mm
        self._closing_px = check_radius(closing_px, "closing")
        self._median_px = check_radius(median_px, "weighted median")
        self._models = load_models(model)
        self._groups = [self._new_group(eyes) for _ in range(len(self._regions) or 1)]
        self._tracks = eyes * len(self._groups)
        #: How many later frames `update` needs before it gives a frame's samples.
        self.delay_frames = 0 if stills else self._models.frames // 2
        self.reset()

    def reset(self) -> None:
        """Forget everything, unfinished frames included, as before a new recording."""
        self._waiting: deque[Frame] = deque()
        self._context: list[list[Image]] = [[] for _ in self._groups]
        self._shape: tuple[int, ...] = ()
        self._held: list[PupilSample] = []
        self._start_afresh()

    def describe(self) -> dict[str, Any]:
        settings = {
            "roi": [list(region) for region in self._regions] or None,
            "eyes": self._tracks,
            "stills": self._stills,
            "mm_per_px": self._mm_per_px,
            "iris_mm": self._iris_mm,
            "closing_px": self._closing_px,
            "median_px": self._median_px,
        }
        return {"settings": settings, "models": self._models.hashes}

    def track(self, frames: Iterable[Frame]) -> Iterator[PupilSample]:
        """One sample per frame and eye, in order."""
        for frame in frames:
            yield from self.update(frame)
        yield from self.flush()

    def update(self, frame: Frame) -> list[PupilSample]:
        """Take the next frame, and return the samples that are now finished: those of `delay_frames` ago."""
        if not isinstance(frame, Frame):
            raise OculetError(f"the tracker takes an oculet.Frame, not {type(frame).__name__}; use Frame(image=...)")
        grey = to_grey(frame.image)
        # Copies, because a camera may reuse its buffer while the frame is still needed here.
        parts = [region.cut_from(grey).copy() for region in self._regions] if self._regions else [grey.copy()]
        samples = []
        if grey.shape != self._shape or self._stills:
            samples = self.flush()
            self._shape = grey.shape
            self._start_afresh()
        self._waiting.append(frame)
        self._push(parts)
        if len(self._waiting) > self.delay_frames:
            samples += self._measure()
        return samples

    def flush(self) -> list[PupilSample]:
        """The samples of the last frames, which no later frame will finish."""
        samples = []
        for missing in range(self.delay_frames if self._waiting else 0):
            self._push([context[-1] for context in self._context])
            if len(self._waiting) + missing >= self.delay_frames:
                samples += self._measure()
        self._context = [[] for _ in self._groups]
        return samples + self._release()

    def _new_group(self, eyes: int) -> OneEye | TwoEyes | WholeFrame:
        if self._models.segmenter.details["architecture"] != ARCHITECTURE:
            return (OneEye if eyes == 1 else TwoEyes)(self._models)
        if eyes != 1:
            raise OculetError("a whole-frame model finds one eye; give a region for each")
        return WholeFrame(self._models.segmenter, self._closing_px, self._median_px)

    def _start_afresh(self) -> None:
        for group in self._groups:
            group.reset()
        needed = 1 if self._stills else _IRIS_FRAMES
        self._irises = [IrisScale(self._iris_mm, needed) for _ in range(self._tracks)] if self._iris_mm else []
        self._may_hold = _MAX_HELD_FRAMES * self._tracks if self._irises and not self._stills else 0

    def _push(self, parts: list[Image]) -> None:
        """The first frame stands in for those before it."""
        count = 2 * self.delay_frames + 1
        self._context = [
            [*context[1:], part] if context else [part] * count
            for context, part in zip(self._context, parts, strict=True)
        ]

    def _measure(self) -> list[PupilSample]:
        frame = self._waiting.popleft()
        samples: list[PupilSample] = []
        for number, group in enumerate(self._groups):
            for verdict in group.step(self._context[number]):
                samples.append(self._sample(frame, verdict, number, len(samples)))
        if not self._irises:
            return samples
        # The first samples wait for the iris's scale, so that they get millimetres too.
        self._held += samples
        if len(self._held) < self._may_hold and any(iris.mm_per_px is None for iris in self._irises):
            return []
        return self._release()

    def _release(self) -> list[PupilSample]:
        held, self._held, self._may_hold = self._held, [], 0
        return [
            each._replace(diameter_mm=each.major_px * (self._irises[each.eye or 0].mm_per_px or nan)) for each in held
        ]

    def _sample(self, frame: Frame, verdict: Verdict, group: int, track: int) -> PupilSample:
        status, reading = verdict
        eye = track if self._tracks > 1 else None
        if reading is None:
            diameter_mm = nan if self._mm_per_px else None
            return PupilSample(
                frame.index, frame.time_s, status, 0.0, diameter_mm=diameter_mm, eye=eye, file=frame.file
            )
        window, ellipse, area_px2 = reading[:3]
        mask = None
        left_px, top_px = self._regions[group][:2] if self._regions else (0, 0)
        if self._masks or self._closing_px or self._median_px:
            area_px2, field = visible_part(reading, self._closing_px, self._median_px)
            if self._masks:
                mask = PupilMask(
                    field, left_px + window.left_px, top_px + window.top_px, window.side_px, window.side_px
                )
        if self._irises and reading.visible_share > 0.9:
            self._irises[track].observe(self._context[group][self.delay_frames], ellipse)
        x_px, y_px, major_px, minor_px, angle_deg = ellipse
        return PupilSample(
            frame.index,
            frame.time_s,
            status,
            reading.confidence,
            x_px + left_px,
            y_px + top_px,
            major_px,
            minor_px,
            angle_deg,
            area_px2,
            min(area_px2 / ellipse.area_px2, 1.0),
            major_px * self._mm_per_px if self._mm_per_px else None,
            eye,
            frame.file,
            mask,
        )
