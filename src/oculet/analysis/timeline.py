"""When each frame was taken, how long it stands for, and where frames are missing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oculet.analysis.series import Flags, Floats, Indices, covered
from oculet.errors import OculetError

MAX_GRID_SAMPLES = 40_000_000


@dataclass(frozen=True)
class Timeline:
    """Rising times, regular or not."""

    time_s: Floats

    @cached_property
    def intervals_s(self) -> Floats:
        return np.diff(self.time_s)

    @cached_property
    def step_s(self) -> float:
        """The usual frame interval. A median alone would turn times rounded to 33, 33, 34 ms into 30.3 fps."""
        middle_s = np.quantile(self.intervals_s, 0.5, method="lower")
        return float(self.intervals_s[np.abs(self.intervals_s - middle_s) < middle_s / 2].mean())

    @cached_property
    def gap_after(self) -> Flags:
        """Whether frames are missing after each frame. A jittery clock gets more slack."""
        jitter_s = np.quantile(np.abs(self.intervals_s - self.step_s), 0.5, method="lower")
        return np.append(self.intervals_s > self.step_s + max(self.step_s / 2, 8 * float(jitter_s)), False)

    @cached_property
    def until_s(self) -> Floats:
        """A frame lasts until the next, or for one usual interval where none follows in time."""
        alone_s = self.time_s + self.step_s
        return np.where(self.gap_after, alone_s, np.r_[self.time_s[1:], alone_s[-1]])

    @cached_property
    def held_s(self) -> Floats:
        return self.until_s - self.time_s

    @property
    def duration_s(self) -> float:
        return float(self.until_s[-1] - self.time_s[0])

    def count(self, duration_s: float) -> int:
        """So many seconds in frames: at least one."""
        return max(1, round(duration_s / self.step_s))

    def within(self, start_s: Floats, end_s: Floats) -> Flags:
        """The frames taken in any of the periods."""
        return covered(self.time_s.size, np.searchsorted(self.time_s, start_s), np.searchsorted(self.time_s, end_s))

    def nearest(self, at_s: Floats) -> Indices:
        """The frame nearest to each time, or -1 in a gap and outside the recording."""
        before = np.clip(np.searchsorted(self.time_s, at_s, side="right") - 1, 0, self.time_s.size - 2)
        frames = before + (self.time_s[before + 1] - at_s < at_s - self.time_s[before])
        spanned = ~self.gap_after[before] & (at_s >= self.time_s[0]) & (at_s <= self.time_s[-1])
        return np.where(spanned | (np.abs(self.time_s[frames] - at_s) <= self.step_s * 0.501), frames, -1)

    def grid_s(self, rate_hz: float) -> Floats:
        """Regular times from the first frame to the last."""
        size = np.rint((self.time_s[-1] - self.time_s[0]) * rate_hz) + 1
        if size > min(MAX_GRID_SAMPLES, 100_000 + 100 * self.time_s.size):
            raise OculetError(
                f"{self.time_s.size:,} frames spread over {self.duration_s:,.0f} s would need {size:,.0f} regular "
                "samples; split the recording at its pauses"
            )
        return np.asarray(self.time_s[0] + np.arange(size) / rate_hz)


def rising(time_s: Floats) -> Flags:
    """The times to use. Real clocks repeat a stamp or step back now and then; more than that is refused."""
    known = np.isfinite(time_s)
    if not known.any() and time_s.size:
        raise OculetError("this needs frame times, and the recording has none; track it again with --fps")
    latest_s = np.maximum.accumulate(np.where(known, time_s, -np.inf))
    usable: Flags = known & (time_s > np.r_[-np.inf, latest_s[:-1]])
    if (count := np.count_nonzero(~usable)) > max(1, time_s.size // 50):
        raise OculetError(
            f"time_s is missing or does not rise in {count:,} of {time_s.size:,} rows, first in row "
            f"{np.argmin(usable) + 1}; the rows must be one recording, in order"
        )
    if np.count_nonzero(usable) < 2:
        raise OculetError("this needs a recording of at least two frames")
    return usable
