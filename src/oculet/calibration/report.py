"""How good a calibration is, on targets that it was not fitted to."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from oculet.calibration.looks import Dropped, Looks, Mask
from oculet.geometry.directions import Floats
from oculet.geometry.quality import data_quality, group_means
from oculet.geometry.screen import Screen


@dataclass(frozen=True)
class TargetQuality:
    """One target and the mean gaze on it. A figure that cannot be known is None."""

    x_px: float
    y_px: float
    gaze_x_px: float | None
    gaze_y_px: float | None
    error_px: float | None
    error_mm: float | None
    error_deg: float | None
    rms_s2s_deg: float | None
    std_deg: float | None
    bcea_deg2: float | None
    data_loss_percent: float


@dataclass(frozen=True)
class Quality:
    """Means over targets. `kind` is `left_out`, for a fit's own targets left out in turn, or `validation`.

    Every frame with gaze counts once the eyes have arrived, also those that `dropped` kept out of the fit.
    """

    kind: str
    error_px: float | None
    error_mm: float | None
    error_deg: float | None
    max_error_deg: float | None
    rms_s2s_deg: float | None
    std_deg: float | None
    data_loss_percent: float
    distance_mm: float
    frames_used: int
    dropped: Dropped
    lag_s: float | None
    notes: tuple[str, ...]
    targets: tuple[TargetQuality, ...]

    def to_dict(self) -> dict[str, Any]:
        targets = [dict(vars(target)) for target in self.targets]
        return {**vars(self), "dropped": asdict(self.dropped), "notes": list(self.notes), "targets": targets}

    def __str__(self) -> str:
        rows = {}
        if None not in (self.error_deg, self.error_mm, self.error_px, self.max_error_deg):
            scored = sum(target.error_deg is not None for target in self.targets)
            rows["Error"] = (
                f"{self.error_deg:.2f} deg, {self.error_mm:.1f} mm, {self.error_px:.0f} px on {scored} "
                f"{self.kind.replace('_', '-')} target{'s' * (scored > 1)}; worst {self.max_error_deg:.2f} deg"
            )
        if None not in (self.rms_s2s_deg, self.std_deg):
            rows["Precision"] = f"{self.rms_s2s_deg:.2f} deg RMS sample to sample, {self.std_deg:.2f} deg SD"
        rows["Data loss"] = f"{self.data_loss_percent:.1f}%"
        rows["Distance"] = f"{self.distance_mm:.0f} mm"
        if self.kind == "left_out":
            dropped = ", ".join(f"{count} {reason}" for reason, count in asdict(self.dropped).items())
            rows["Frames"] = f"{self.frames_used} used; dropped {dropped}"
        if self.lag_s is not None:
            rows["Lag"] = f"{self.lag_s * 1000:.0f} ms behind the moving target"
        return "\n".join([*(f"{name:<10} {text}" for name, text in rows.items()), *self.notes])


def assess(
    kind: str, looks: Looks, points_mm: Floats, scored: Mask, screen: Screen, distance_mm: float, notes: list[str]
) -> Quality:
    """Score each frame's point. Only the targets in `scored` get an error; all get precision and data loss."""
    # Taking the target's own motion out makes a stretch of pursuit a fixation.
    gaze_px = screen.to_px(points_mm) - looks.shown_px + looks.targets_px[looks.labels]
    figures = data_quality(
        screen.to_deg(gaze_px, distance_mm), screen.to_deg(looks.targets_px, distance_mm), looks.labels
    )
    mean_px = np.where(scored[:, None], group_means(gaze_px, looks.labels, len(scored)), np.nan)
    misses_px = mean_px - looks.targets_px
    errors = np.hypot(*misses_px.T), np.hypot(*(misses_px * screen.mm_per_px).T)
    error_deg = np.where(scored, figures.accuracy_deg, np.nan)
    table = np.column_stack([looks.targets_px, mean_px, *errors, error_deg, *figures[1:]])
    measured = np.isfinite(error_deg)
    return Quality(
        kind=kind,
        error_px=_mean(errors[0]),
        error_mm=_mean(errors[1]),
        error_deg=_mean(error_deg),
        max_error_deg=float(error_deg[measured].max()) if measured.any() else None,
        rms_s2s_deg=_mean(figures.rms_s2s_deg),
        std_deg=_mean(figures.std_deg),
        data_loss_percent=float(100 * np.isnan(gaze_px).any(axis=1).mean()),
        distance_mm=distance_mm,
        frames_used=int(looks.usable.sum()),
        dropped=looks.dropped,
        lag_s=looks.lag_s,
        notes=(*notes, *_warnings(looks, errors[0], figures.data_loss_percent)),
        targets=tuple(TargetQuality(*map(_known, row)) for row in table.tolist()),
    )


def _warnings(looks: Looks, errors_px: Floats, data_loss_percent: Floats) -> list[str]:
    notes = []
    if empty := np.count_nonzero(data_loss_percent == 100):
        notes.append(f"No gaze was found on {empty} of the {len(errors_px)} targets, so their error is unknown.")
    if looks.unmatched_rows:
        notes.append(f"The recording has no frames for {looks.unmatched_rows} of the rows of the targets table.")
    measured = np.isfinite(errors_px)
    if len(np.unique(looks.places[measured])) > 3:
        targets_px = looks.targets_px[measured]
        if errors_px[measured].mean() > 0.8 * np.hypot(*(targets_px - targets_px.mean(axis=0)).T).mean():
            notes.append(
                "Gaze hardly follows the targets: check that they belong to this recording, and calibrate again."
            )
    return notes


def _known(value: float) -> Any:
    return None if math.isnan(value) else value


def _mean(values: Floats) -> float | None:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else None
