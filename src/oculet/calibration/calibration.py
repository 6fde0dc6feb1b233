"""The Calibration value."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from oculet.calibration.cues import CUES, ON_FLOATS
from oculet.calibration.desk import Desk
from oculet.calibration.identity import TrackerIdentity
from oculet.calibration.looks import Looks, find_looks
from oculet.calibration.mapping import (
    RAY_COLUMNS,
    LinearMapping,
    RayMapping,
    ScreenMapping,
    gaze_columns,
    points_mm,
    viewing_distance_mm,
)
from oculet.calibration.methods import METHODS, fit_method
from oculet.calibration.parsing import parse_entry
from oculet.calibration.recentring import recentred
from oculet.calibration.report import Quality, assess
from oculet.calibration.targets import TargetsLike
from oculet.errors import OculetError
from oculet.files import PathLike, read_versioned, write_versioned
from oculet.geometry.screen import CameraPose, Screen
from oculet.recording import Recording
from oculet.samples.gaze import GazeSample

FORMAT_VERSION = 1
UNCALIBRATED = "uncalibrated"

_SMOOTH = {"yaw_deg": "smooth_yaw_deg", "pitch_deg": "smooth_pitch_deg"}
_RECENTRED_NOTE = "Re-centred since these figures were measured."


@dataclass(frozen=True)
class Calibration:
    """Turns one person's gaze rays, from one camera, into points on one screen. Make one with `fit` or `load`."""

    method: str
    screen: Screen
    mapping: ScreenMapping = field(repr=False)
    tracker: TrackerIdentity = field(default=TrackerIdentity(), repr=False)
    quality: Quality | None = field(default=None, repr=False)

    @classmethod
    def fit(
        cls,
        recording: Recording,
        targets: TargetsLike,
        screen: Screen,
        method: str = "hybrid",
        *,
        distance_mm: float | None = None,
        camera_at_mm: tuple[float, float] | None = None,
        report: bool = True,
    ) -> "Calibration":
        """Fit to a gaze recording of someone who looked at `targets`.

        `targets` is a table file, DataFrame or dict with `x_px`, `y_px` and `frame`, or `start_s` and `end_s`, or
        `time_s` for a moving target. `method` is hybrid, hybrid-paper, geometric or ridge. `distance_mm`, from the eyes
        to the screen, is needed by geometric, and otherwise replaces the tracker's estimate in the report's degrees.
        `camera_at_mm` is the camera's rough place, right and down from the screen's top centre. Without `report`,
        `quality` is None and no targets are left out in turn, which saves time.
        """
        desk = Desk(screen, distance_mm, camera_at_mm)
        looks = find_looks(recording, targets, screen)
        fit = fit_method(method, looks, desk, leave_out=report)
        quality = None
        if report:
            distance_mm = float(distance_mm or viewing_distance_mm(fit.mapping, looks.columns))
            quality = assess("left_out", looks, fit.points_mm, fit.left_out, screen, distance_mm, fit.notes)
        return cls(method, screen, fit.mapping, TrackerIdentity.of(recording.metadata), quality)

    @classmethod
    def uncalibrated(cls, screen: Screen, *, camera_at_mm: tuple[float, float] | None = None) -> "Calibration":
        """A rough point from the screen's size alone, for a camera that looks straight out from its top centre."""
        place_mm = Desk(screen, camera_at_mm=camera_at_mm).likely_camera_mm
        return cls(UNCALIBRATED, screen, RayMapping(CameraPose(*place_mm)))

    @property
    def calibrated(self) -> bool:
        return self.method != UNCALIBRATED

    def point_px(self, sample: GazeSample) -> tuple[float, float]:
        """Where one sample falls, not clipped to the screen; NaN if it has no gaze."""
        x_mm, y_mm = self.mapping.point_mm(sample.__getattribute__, ON_FLOATS)
        px_per_mm_x, px_per_mm_y, centre_px = self._pixels
        return x_mm * px_per_mm_x + centre_px, y_mm * px_per_mm_y

    def apply(self, recording: Recording) -> Recording:
        """A new recording with `screen_x_px` and `screen_y_px`, and with this calibration in its metadata."""
        columns = gaze_columns(recording, tuple(_SMOOTH.values()))
        self.check(recording.metadata)
        x_px, y_px = self.screen.to_px(points_mm(self.mapping, columns)).T
        added = {"screen_x_px": x_px, "screen_y_px": y_px}
        if set(_SMOOTH.values()) <= set(columns):
            columns |= {raw: columns[smooth] for raw, smooth in _SMOOTH.items()}
            added["smooth_x_px"], added["smooth_y_px"] = self.screen.to_px(points_mm(self.mapping, columns)).T
        return recording.with_columns(**added).with_metadata(**self.metadata())

    def metadata(self) -> dict[str, Any]:
        """What a recording's sidecar says about its screen points."""
        return {"screen": asdict(self.screen), "calibration": self.to_dict()}

    def check(self, description: Mapping[str, Any], screen: Screen | None = None) -> None:
        """Refuse another model, camera or screen, given `GazeTracker.describe()` or a recording's metadata."""
        self.tracker.refuse_other(TrackerIdentity.of(description))
        size_px = self.screen.width_px, self.screen.height_px
        used = description.get("screen")
        # A recording's size in mm is not compared: correcting it is a reason to calibrate again.
        if isinstance(used, Mapping) and (other_px := (used.get("width_px"), used.get("height_px"))) != size_px:
            other = "{}x{} px".format(*other_px)
        elif screen and not np.allclose(
            list(vars(screen).values()), list(vars(self.screen).values()), rtol=(0, 0, 0.02, 0.02)
        ):
            other = str(screen)
        else:
            return
        raise OculetError(f"the calibration was made for another screen ({self.screen}, not {other}); calibrate again")

    def recentre(self, recording: Recording, targets: TargetsLike) -> "Calibration":
        """A new calibration, shifted to suit a later look at one target or more."""
        looks = self._looks(recording, targets)
        quality = self.quality
        mapping = recentred(self.mapping, looks, self.screen, quality.error_mm if quality else None)
        if quality and _RECENTRED_NOTE not in quality.notes:
            quality = replace(quality, notes=(*quality.notes, _RECENTRED_NOTE))
        return replace(self, mapping=mapping, quality=quality)

    def validate(self, recording: Recording, targets: TargetsLike, *, distance_mm: float | None = None) -> Quality:
        """Measure the error on a recording, or a part of one, that the calibration was not fitted to."""
        looks = self._looks(recording, targets)
        distance_mm = float(
            Desk(self.screen, distance_mm).distance_mm or viewing_distance_mm(self.mapping, looks.columns)
        )
        every_target = np.ones(len(looks.targets_px), bool)
        points = points_mm(self.mapping, looks.columns)
        return assess("validation", looks, points, every_target, self.screen, distance_mm, [])

    def distance_mm(self, recording: Recording) -> float:
        """The median distance from the eyes to the screen's plane; NaN if the recording has no gaze."""
        return viewing_distance_mm(self.mapping, gaze_columns(recording))

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "screen": asdict(self.screen),
            "tracker": asdict(self.tracker),
            "mapping": asdict(self.mapping),
            "quality": self.quality.to_dict() if self.quality else None,
        }

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], name: str = "the calibration") -> "Calibration":
        """The reverse of `to_dict`, such as for a recording's `metadata["calibration"]`."""
        try:
            method = parse_entry(str, content, "method")
            if method not in (*METHODS, UNCALIBRATED):
                raise OculetError(f"method must be one of {', '.join(METHODS)}, not {method!r:.40}")
            mapping = parse_entry(LinearMapping if method == "ridge" else RayMapping, content, "mapping")
            cues = [term.cue for term in mapping.terms]
            if method == "ridge" and sorted(cues) != sorted(RAY_COLUMNS):
                raise OculetError(f"mapping.terms must have one entry for each of {', '.join(RAY_COLUMNS)}")
            if method != "ridge" and len(CUES.keys() & cues) != len(cues):
                raise OculetError("mapping.terms names a cue twice, or one that this version of oculet does not know")
            screen, tracker = parse_entry(Screen, content, "screen"), parse_entry(TrackerIdentity, content, "tracker")
            return cls(method, screen, mapping, tracker, parse_entry(Quality | None, content, "quality"))
        except OculetError as error:
            raise OculetError(f"{name} is damaged: {error}") from error

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write versioned JSON. A different file of that name is kept unless `overwrite`."""
        write_versioned(path, "calibration", FORMAT_VERSION, self.to_dict(), overwrite=overwrite)

    @classmethod
    def load(cls, path: PathLike) -> "Calibration":
        return cls.from_dict(read_versioned(path, "calibration", FORMAT_VERSION), str(path))

    @cached_property
    def _pixels(self) -> tuple[float, float, float]:
        across, down = self.screen.mm_per_px
        return 1 / across, 1 / down, self.screen.centre_px[0]

    def _looks(self, recording: Recording, targets: TargetsLike) -> Looks:
        looks = find_looks(recording, targets, self.screen)
        self.check(recording.metadata)
        return looks
