"""A pupil trace made ready for statistics. Every setting is in seconds, so one set serves every frame rate."""

from dataclasses import asdict, dataclass

import numpy as np

from oculet.analysis.blinks import blink_table
from oculet.analysis.series import Flags, Floats, check_settings, median, runs, totals
from oculet.analysis.tracks import Table, Track, diameter_column, require_kind, tracks
from oculet.recording import Recording

FLAGS = ("blink", "outlier", "interpolated")

# No pupil changes by more than this many times its own size in a second. Without such floors, a limit that follows
# the noise would cut the light reflex out of a clean recording.
_FASTEST_PUPIL_PER_S = 6.0
_SMALLEST_SPIKE = 0.03

_SPIKE_WINDOW_S = 0.2
_SLOPE_REACH_S = 0.2
_PADDED_LOSS_S = 0.075
_FILTER_ORDER = 4
_SETTLING_CYCLES = 4


@dataclass(frozen=True)
class Cleaning:
    """The settings of `clean_pupil`. Zero switches a step off."""

    outlier_mads: float = 16.0
    """Reject speeds and spikes this many median absolute deviations above the usual."""
    pad_s: float = 0.05
    """Drop this much on each side of a blink or a loss, where the lid may touch the pupil."""
    max_gap_s: float = 0.5
    """Bridge gaps up to this long, not counting their padding, with a straight line."""
    lowpass_hz: float = 4.0
    """The cut-off of a fourth-order Butterworth filter, run forward and backward."""

    def __post_init__(self) -> None:
        check_settings(**asdict(self))

    def filters(self, step_s: float) -> bool:
        """Frames too far apart hold nothing above the cut-off."""
        return 0 < self.lowpass_hz * step_s < 0.45


def clean_pupil(recording: Recording, cleaning: Cleaning | None = None) -> Recording:
    """Add `clean_diameter_px` (`_mm` with a scale) and the 0-or-1 columns `blink`, `outlier` and `interpolated`.

    The raw columns stay as they are. The settings go into `metadata["cleaning"]`.
    """
    require_kind(recording, "pupil", "a pupil trace, as for epochs or the light reflex,")
    cleaning = cleaning or Cleaning()
    clean = np.full(len(recording), np.nan)
    flags = np.zeros((len(FLAGS), len(recording)), np.int8)
    for track in tracks(recording):
        blinks = blink_table(track)
        clean[track.rows], outlier, interpolated = _clean_track(track, blinks, cleaning)
        flags[:, track.rows] = track.within(blinks["start_s"], blinks["end_s"]), outlier, interpolated
    columns = {clean_column(recording): clean, **dict(zip(FLAGS, flags, strict=True))}
    return recording.with_columns(**columns).with_metadata(cleaning=asdict(cleaning))


def clean_column(recording: Recording) -> str:
    return f"clean_diameter_{diameter_column(recording)[1]}"


def cleaned(recording: Recording) -> Recording:
    """The recording as the caller cleaned it, or else cleaned by default."""
    done = all(name in recording for name in (clean_column(recording), *FLAGS))
    return recording if done else clean_pupil(recording)


def _clean_track(track: Track, blinks: Table, cleaning: Cleaning) -> tuple[Floats, Flags, Flags]:
    time_s = track.time_s
    diameter = track.measured(diameter_column(track.recording)[0])
    present = np.isfinite(diameter) & (diameter > 0)
    outlier = np.zeros_like(present)
    if cleaning.outlier_mads and np.count_nonzero(present) > 2:
        outlier[present] = _outliers(track, present, np.log(diameter[present]), cleaning.outlier_mads)
    clear = ~_padding(track, blinks, present, cleaning.pad_s)
    outlier &= clear
    good = np.flatnonzero(present & clear & ~outlier)
    if not good.size:
        return np.full(time_s.size, np.nan), outlier, np.zeros_like(present)

    lost_s = np.diff(time_s[good]) - track.step_s
    allowed_s = cleaning.max_gap_s + 2 * cleaning.pad_s + track.step_s if cleaning.max_gap_s else -np.inf
    interpolated = np.zeros_like(present)
    interpolated[good[0] : good[-1]] = np.repeat(lost_s <= allowed_s, np.diff(good))
    interpolated[good] = False
    known = interpolated.copy()
    known[good] = True
    clean = np.interp(time_s, time_s[good], diameter[good])
    if cleaning.filters(track.step_s):
        clean = _lowpass(track, clean, cleaning.lowpass_hz)
    return np.where(known, clean, np.nan), outlier, interpolated


def _outliers(track: Track, present: Flags, log_diameter: Floats, mads: float) -> Flags:
    """On the logarithm, so that the limits suit pixels and millimetres, mice and people."""
    from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d

    intervals_s = np.diff(track.time_s[present])
    change = np.where(intervals_s <= max(_SLOPE_REACH_S, 2 * track.step_s), np.abs(np.diff(log_diameter)), np.nan)
    # Stamps that bunch together say more about the clock than about the pupil.
    slope_per_s = change / np.maximum(intervals_s, track.step_s)
    speed_per_s = np.fmax(np.r_[np.nan, slope_per_s], np.r_[slope_per_s, np.nan])
    usual_per_s = median(speed_per_s)
    limit_per_s = usual_per_s + mads * median(np.abs(speed_per_s - usual_per_s))
    too_fast = speed_per_s > np.fmax(limit_per_s, _FASTEST_PUPIL_PER_S)

    # A running median follows any rise or fall exactly, and ignores what comes and goes within half its window.
    window = min(2 * track.count(_SPIKE_WINDOW_S / 2) + 1, log_diameter.size // 2 * 2 - 1, 1001)
    trend = median_filter(log_diameter, window, mode="nearest")
    # It does clip the tip of a quick, deep response, which shows by the trend's own swing.
    swing = maximum_filter1d(trend, window + 2) - minimum_filter1d(trend, window + 2)
    spike = np.abs(log_diameter - trend) - swing / 4
    noise = median(np.abs(np.diff(log_diameter))) / np.sqrt(2)
    return np.asarray(too_fast | (spike > max(mads * noise, _SMALLEST_SPIKE)))


def _padding(track: Track, blinks: Table, present: Flags, pad_s: float) -> Flags:
    starts, stops = runs(~present)
    lid_like = (totals(track.held_s, starts, stops) >= _PADDED_LOSS_S) | (totals(track.closed, starts, stops) > 0)
    start_s = np.r_[blinks["start_s"], track.time_s[starts[lid_like]]]
    end_s = np.r_[blinks["end_s"], track.until_s[stops[lid_like] - 1]]
    # On average the lid came and went half a frame before it was seen to.
    # The slack keeps a frame that lies just on the edge, as at 30 fps, from going either way by rounding.
    reach_s = pad_s + 0.05 * track.step_s
    return track.within(start_s - track.step_s / 2 - reach_s, end_s - track.step_s / 2 + reach_s)


def _lowpass(track: Track, values: Floats, cutoff_hz: float) -> Floats:
    """Each frame gets its own slot on a regular grid, so that resampling blurs nothing. Pauses are shortened."""
    settling = track.count(_SETTLING_CYCLES / cutoff_hz)
    longest_pause = min(settling, 1 + 10 * values.size // (1 + int(track.gap_after.sum())))
    slots = np.r_[0, np.cumsum(np.clip(np.rint(track.intervals_s / track.step_s), 1, longest_pause))].astype(np.intp)
    regular = np.interp(np.arange(slots[-1] + 1), slots, values)
    # A forward and a backward pass multiply the spectrum by this gain. Importing SciPy's takes longer than doing so.
    margin = min(settling, regular.size)
    size = regular.size + 2 * margin
    size += -size % (1 << max(size.bit_length() - 4, 0))
    padded = np.pad(regular, (margin, size - regular.size - margin), mode="reflect")
    relative = np.tan(np.pi * np.fft.rfftfreq(size)) / np.tan(np.pi * cutoff_hz * track.step_s)
    gain = 1 / (1 + np.minimum(relative, 1e6) ** (2 * _FILTER_ORDER))
    return np.asarray(np.fft.irfft(np.fft.rfft(padded) * gain, size)[margin + slots])
