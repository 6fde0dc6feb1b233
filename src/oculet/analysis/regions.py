"""How long the gaze stayed in each part of the screen."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from oculet.analysis.events import GazeEvents
from oculet.analysis.inputs import numbers, user_table
from oculet.analysis.movements import MIN_FIXATION_S
from oculet.analysis.series import Flags, Floats, ratio, runs
from oculet.analysis.viewing import require_calibrated, screen_points_px
from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

MAX_REGIONS = 20_000
MAX_REGION_SAMPLES = 4_000_000_000

RegionSource: TypeAlias = "PathLike | pd.DataFrame | Sequence[Mapping[str, Any]]"

_BOX = ("x_px", "y_px", "width_px", "height_px")


class Region(NamedTuple):
    name: str
    x_px: float
    y_px: float
    width_px: float
    height_px: float
    start_s: float
    end_s: float

    def holds(self, x_px: Floats, y_px: Floats) -> Flags:
        """The left and top edges are inside and the others outside, so that touching regions share no point."""
        across = (x_px >= self.x_px) & (x_px < self.x_px + self.width_px)
        return across & (y_px >= self.y_px) & (y_px < self.y_px + self.height_px)


def dwell_time(
    recording: Recording, regions: RegionSource, *, min_fixation_s: float = MIN_FIXATION_S
) -> "pd.DataFrame":
    """One row for each region: the time that gaze was in it, and the fixations on it.

    `regions` is a table of `name`, `x_px`, `y_px` (the top left corner), `width_px` and `height_px`. With `start_s`
    and `end_s`, a region counts only while it was shown.
    """
    require_calibrated(recording, "dwell time")
    return dwell_table(GazeEvents(recording, min_fixation_s), read_regions(regions))


def read_regions(source: RegionSource) -> list[Region]:
    table, where = user_table(source, "the regions", ["name", *_BOX], ["name"], MAX_REGIONS)
    columns = [numbers(table, name, where) for name in _BOX]
    columns += [numbers(table, "start_s", where, -np.inf), numbers(table, "end_s", where, np.inf)]
    regions = [Region(*values) for values in zip(table["name"], *(c.tolist() for c in columns), strict=True)]
    for line, region in zip(table.index, regions, strict=True):
        if not region.name:
            raise OculetError(f"{where} {line}: the region needs a name")
        if min(region.width_px, region.height_px) <= 0:
            raise OculetError(f"{where} {line}: width_px and height_px must be more than zero")
        if region.end_s <= region.start_s:
            raise OculetError(f"{where} {line}: end_s must come after start_s")
    if not regions:
        raise OculetError(f"{where.rpartition(',')[0]}: there is no region")
    return regions


def dwell_table(events: GazeEvents, regions: list[Region]) -> "pd.DataFrame":
    import pandas as pd

    track, fixations = events.track, events.fixations
    shown_s = np.array([(region.start_s, region.end_s) for region in regions])
    frames = np.c_[track.until_s.searchsorted(shown_s[:, 0], side="right"), track.time_s.searchsorted(shown_s[:, 1])]
    if (frames[:, 1] <= frames[:, 0]).all():
        raise OculetError(
            f"no region is shown during the recording, which runs from {track.time_s[0]:.3f} to "
            f"{track.until_s[-1]:.3f} s; start_s and end_s must be seconds on its clock"
        )
    if np.diff(frames).sum() > MAX_REGION_SAMPLES:
        raise OculetError(f"regions times frames exceed the limit of {MAX_REGION_SAMPLES:,}; give start_s and end_s")
    x_px, y_px = np.ascontiguousarray(screen_points_px(track.recording)[track.rows].T)
    seen_s = np.where(np.isnan(x_px), 0, track.held_s)
    rows = []
    for region, (first, last) in zip(regions, frames, strict=True):
        during = slice(first, last)
        held_s = seen_s[during].copy()
        if held_s.size:
            # The first and last frames may straddle the moments at which the region came and went.
            held_s[0] -= max(region.start_s - track.time_s[first], 0)
            held_s[-1] -= max(track.until_s[last - 1] - region.end_s, 0)
            held_s[[0, -1]] = held_s[[0, -1]].clip(0)
        tracked_s = held_s.sum()
        dwell_s = held_s[region.holds(x_px[during], y_px[during])].sum() if tracked_s else np.nan

        near = slice(
            fixations["end_s"].searchsorted(region.start_s, side="right"),
            fixations["start_s"].searchsorted(region.end_s),
        )
        hit = region.holds(fixations["x_px"][near], fixations["y_px"][near])
        start_s, end_s = (
            fixations[name][near][hit].clip(region.start_s, region.end_s) for name in ("start_s", "end_s")
        )
        rows.append(
            {
                "name": region.name,
                "start_s": (from_s := max(region.start_s, track.time_s[0])),
                "end_s": min(region.end_s, track.until_s[-1]),
                "tracked_s": round(tracked_s, 6),
                "dwell_s": round(dwell_s, 6),
                "dwell_percent": float(ratio(100 * dwell_s, tracked_s)),
                "fixations": start_s.size,
                "fixation_s": round((end_s - start_s).sum(), 6) if tracked_s else np.nan,
                "visits": runs(hit)[0].size,
                "first_fixation_s": round(start_s[0] - from_s, 6) if start_s.size else np.nan,
            }
        )
    return pd.DataFrame(rows)
