"""How well the gaze tracker agrees with known targets: as a ray, and on the screen after a short calibration."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oculet.calibration import Calibration
from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.gaze import GazeTracker
from oculet.geometry.directions import Floats, angle_between_deg, direction_from_angles
from oculet.geometry.screen import Screen
from oculet.progress import with_progress
from oculet.recording import Recording
from oculet.training.datasets.sitting import Sitting

DOT_COUNTS = (5, 9)
DRAWS = 4
MOST_CALIBRATION_DOTS = 100
MIN_TRAVEL_PX = 100

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Tracked:
    """A sitting, and a recording with one row for each of its labelled frames."""

    sitting: Sitting
    recording: Recording

    @cached_property
    def reported(self) -> NDArray[np.bool_]:
        return np.asarray(self.recording["status"] == "ok")

    @cached_property
    def eyes_mm(self) -> Floats:
        """The data set's own, where it has them."""
        found = np.column_stack([self.recording[f"eye_{axis}_mm"] for axis in "xyz"])
        return np.where(np.isnan(self.sitting.eyes_mm), found, self.sitting.eyes_mm)

    @cached_property
    def angular_errors_deg(self) -> Floats:
        found = direction_from_angles(*np.radians([self.recording["pitch_deg"], self.recording["yaw_deg"]]))
        return angle_between_deg(found, self.sitting.targets_mm - self.eyes_mm)

    @cached_property
    def dots(self) -> Rows:
        """Each row's target position, numbered in the order first shown."""
        _, firsts, numbers = np.unique(self.sitting.targets_px, axis=0, return_index=True, return_inverse=True)
        return np.asarray(firsts.argsort().argsort()[numbers.ravel()])

    def calibrate(self, rows: Rows, screen: Screen) -> Calibration | None:
        """None where these rows allow no calibration, such as when none has gaze."""
        x_px, y_px = self.sitting.targets_px[rows].T
        targets = {"frame": self.sitting.frames[rows], "x_px": x_px, "y_px": y_px}
        place_mm = self.sitting.camera_at_mm
        try:
            return Calibration.fit(self.recording, targets, screen, camera_at_mm=place_mm, report=False)
        except OculetError:
            return None

    def points_px(self, calibration: Calibration | None) -> Floats:
        if calibration is None:
            return np.full((len(self.recording), 2), np.nan)
        placed = calibration.apply(self.recording)
        return np.column_stack([placed["screen_x_px"], placed["screen_y_px"]])


def track_sitting(sitting: Sitting, model: PathLike | None = None) -> Tracked:
    """A video is tracked whole, as in use."""
    tracker = GazeTracker(
        camera=sitting.camera, fov_deg=sitting.fov_deg, stills=sitting.stills, mirrored=sitting.mirrored, model=model
    )
    wanted = set(sitting.frames.tolist())
    frames = sitting.footage.frames(wanted, grey=False, all_between=not sitting.stills)
    samples = tracker.track(with_progress(frames, sitting.name, len(wanted) if sitting.stills else None))
    return Tracked(sitting, Recording.from_samples("gaze", (one for one in samples if one.frame in wanted)))


def score(tracked: Sequence[Tracked], *, calibrated: bool = True) -> dict[str, Any]:
    """The measures that these sittings allow. A pair is a mean and a median."""
    scores: dict[str, Any] = {"reported": round(float(np.concatenate([one.reported for one in tracked]).mean()), 3)}
    scores |= _correlations(tracked)
    angles_deg = np.concatenate([one.angular_errors_deg for one in tracked])
    if np.isfinite(angles_deg).any():
        scores["angular_error_deg"] = round(float(np.nanmean(angles_deg)), 2)
    errors: dict[str, list[Floats]] = defaultdict(list)
    on_screen = {}
    for name, misses in _calibrated_misses(tracked) if calibrated else ():
        errors[name].append(misses)
    for name in (*(f"{count}_dots" for count in DOT_COUNTS), "other_sitting"):
        if name in errors:
            scored_mm, *reported = np.concatenate(errors[name]).T
            scores[name] = round(float(scored_mm.mean()), 1), round(float(np.median(scored_mm)), 1)
            if name != "other_sitting" and np.isfinite(reported).any():
                mm, px, deg = np.nanmean(reported, axis=1).tolist()
                on_screen = {"mm": round(mm, 1), "px": round(px, 1), "deg": round(deg, 2)}
    return scores | {f"screen_error_{unit}": value for unit, value in on_screen.items()}


def _correlations(tracked: Sequence[Tracked]) -> dict[str, float]:
    """Raw angles against a moving target, on each axis along which it travels, averaged over sittings."""
    found = defaultdict(list)
    for one in (one for one in tracked if one.sitting.moving_target):
        gaze_deg = {"r_x": one.recording["yaw_deg"], "r_y": -one.recording["pitch_deg"]}
        for (name, angles_deg), path_px in zip(gaze_deg.items(), one.sitting.targets_px.T, strict=True):
            if np.ptp(path_px) > MIN_TRAVEL_PX:
                pair = np.array([angles_deg, path_px])[:, one.reported]
                found[name].append(np.corrcoef(pair)[0, 1] if pair.size and np.ptp(pair, axis=1).all() else 0.0)
    return {name: round(float(np.mean(found[name])), 3) for name in sorted(found)}


def _calibrated_misses(tracked: Sequence[Tracked]) -> Iterator[tuple[str, Floats]]:
    """Calibrate on the corners and a few random dots and test on the rest; then on all, for the other sittings."""
    random = np.random.default_rng(0)
    for one in with_progress(tracked, "Calibrating", len(tracked)):
        if (screen := one.sitting.screen) is None:
            continue
        dots = np.arange(one.dots.max() + 1)
        corners = np.unique(one.dots[np.argmin(one.sitting.targets_px @ [[1, 1, -1, -1], [1, -1, 1, -1]], axis=0)])
        for count in (count for count in DOT_COUNTS if count < len(dots)):
            for _ in range(DRAWS):
                others = random.choice(np.setdiff1d(dots, corners), count - len(corners), replace=False)
                used = np.isin(one.dots, [*corners, *others])
                yield f"{count}_dots", _misses(one, one.calibrate(np.flatnonzero(used), screen), screen)[~used]
        same = [
            other
            for other in tracked
            if other is not one and (other.sitting.subject, other.sitting.screen) == (one.sitting.subject, screen)
        ]
        if same:
            step = -(-len(dots) // MOST_CALIBRATION_DOTS)
            calibration = one.calibrate(np.flatnonzero(one.dots % step == 0), screen)
            yield from (("other_sitting", _misses(other, calibration, screen)) for other in same)


def _misses(one: Tracked, calibration: Calibration | None, screen: Screen) -> Floats:
    """For each row: mm with the screen's centre for a missing point; then mm, pixels and degrees, with NaN for it."""
    points_px, targets_px = one.points_px(calibration), one.sitting.targets_px
    guessed_px = np.where(np.isnan(points_px), screen.centre_px, points_px)
    guessed_mm, found_mm = (
        np.hypot(*((points - targets_px) * screen.mm_per_px).T) for points in (guessed_px, points_px)
    )
    distance_mm = calibration.distance_mm(one.recording) if calibration else np.nan
    apart_deg = screen.to_deg(points_px, distance_mm) - screen.to_deg(targets_px, distance_mm)
    return np.column_stack([guessed_mm, found_mm, np.hypot(*(points_px - targets_px).T), np.hypot(*apart_deg.T)])
