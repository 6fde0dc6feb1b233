"""What the page can ask for, and the state that it is shown."""

import inspect
import math
import os
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from oculet.calibration import Calibration
from oculet.errors import OculetError
from oculet.geometry.screen import Screen
from oculet.live.background import SIMULATED, Source
from oculet.live.feeds import list_cameras
from oculet.live.hints import Hints
from oculet.live.library import Library
from oculet.live.preview import preview_jpeg
from oculet.live.recorder import VIDEO_SUFFIX
from oculet.live.simulated import SimulatedFace
from oculet.live.tracker import LiveTracker
from oculet.streams.events import Event, Reading
from oculet.streams.opengaze.calibrating import screen_px

STREAM_COMMANDS = frozenset({"clock", "mark"})
# These run on the event loop, as a wait for a thread would blur the times that they deal in.
QUICK_COMMANDS = STREAM_COMMANDS | {"show_target", "look_at"}
PAGE_COMMANDS = QUICK_COMMANDS | {
    *("preview", "choices", "open_source", "set_regions", "start_recording", "stop_recording"),
    *("clear_targets", "calibrate", "validate", "accept", "load_calibration", "recentre", "rough_point"),
}
STALLED_S = 2.0

# As fractions of the screen's width and height from its top centre, plus a bezel in mm.
_CAMERA_PLACES = {"above": None, "below": (0, 1, 0, 15), "left": (-0.5, 0.5, -30, 0), "right": (0.5, 0.5, 30, 0)}


class Commands:
    """Each command is a method whose annotations say what JSON it takes."""

    def __init__(self, tracker: LiveTracker, library: Library, outputs: list[str], *, mirrored: bool) -> None:
        self._tracker = tracker
        self._library = library
        self._outputs = outputs
        self._flip = tracker.kind == "gaze" and not mirrored
        self._given_source = tracker.source
        self._candidate: Calibration | None = None
        self._named: tuple[Calibration | None, str] = (None, "")
        self._times_s: deque[float] = deque(maxlen=32)
        self._hints = Hints()

    def bind(self, name: str, arguments: dict[str, Any]) -> Callable[[], Any]:
        method = getattr(self, name)
        signature = inspect.signature(method)
        try:
            signature.bind(**arguments)
        except TypeError as error:
            raise OculetError(f"{name}: {error}") from error
        for key, value in arguments.items():
            # Whole numbers arrive as floats too.
            if not isinstance(value, signature.parameters[key].annotation) or (
                isinstance(value, float) and not math.isfinite(value)
            ):
                raise OculetError(f"{name}: {key} cannot be {value!r:.40}")
        return lambda: method(**arguments)

    def see(self, event: Event) -> None:
        if isinstance(event, Reading):
            self._times_s.append(event.samples[0].time_s)

    def stream_state(self) -> dict[str, Any]:
        tracker, calibration = self._tracker, self._tracker.calibration
        newest, error = tracker.newest, tracker.error
        stalled = tracker.running and newest and tracker.now_s() - newest[0].time_s > STALLED_S
        return {
            "kind": tracker.kind,
            "status": "failed" if error else "stalled" if stalled else "running" if tracker.running else "ended",
            "error": str(error) if error else None,
            "screen": asdict(calibration.screen) if calibration else None,
            "calibrated": bool(calibration and calibration.calibrated),
            "recording": tracker.recording,
        }

    def page_state(self) -> dict[str, Any]:
        tracker, calibration = self._tracker, self._tracker.calibration
        recorder, times_s, state = tracker.recorder, self._times_s, self.stream_state()
        quality = calibration.quality if calibration else None
        steady = len(times_s) > 1 and state["status"] == "running" and times_s[-1] > times_s[0]
        return state | {
            "source": self._source_key(tracker.source),
            "frame_size_px": tracker.frame_size_px,
            "fps": (len(times_s) - 1) / (times_s[-1] - times_s[0]) if steady else None,
            "hint": self._hints.current(tracker),
            "eyes": tracker.eyes,
            "regions": tracker.regions,
            "outputs": self._outputs,
            "target_screen_px": screen_px(tracker),
            "calibration_name": self._named[1] if calibration is self._named[0] else "",
            "error_deg": quality.error_deg if quality and not tracker.screen_assumed else None,
            "recorder": recorder
            and {
                "name": recorder.path.stem,
                "elapsed_s": tracker.now_s() - max(recorder.start_s, 0),
                "markers": len(recorder.markers),
                "error": str(recorder.error) if recorder.error else None,
            },
        }

    def clock(self) -> float:
        return self._tracker.now_s()

    def mark(self, label: str, time_s: float | None = None) -> float:
        return self._tracker.mark(label, time_s).time_s

    def preview(self) -> bytes:
        if not (newest := self._tracker.newest):
            return b""
        self._hints.check_subject(self._tracker)
        return preview_jpeg(*newest, self._tracker.kind, flip=self._flip)

    def choices(self) -> dict[str, Any]:
        library = self._library
        sources = {str(number): name for number, name in list_cameras().items()}
        if (key := self._source_key(self._given_source)) != SIMULATED:
            given = self._given_source
            name = Path(given).name if isinstance(given, str | os.PathLike) else "Frames from Python"
            sources.setdefault(key, f"Camera {key}" if isinstance(given, int) else name)
        sources[SIMULATED] = "Simulated participant"
        videos = {name: library.recording(name, VIDEO_SUFFIX).is_file() for name in library.recordings()}
        return {
            "sources": list(sources.items()),
            "calibrations": library.calibrations(),
            "recordings": [{"name": name, "video": video} for name, video in videos.items()],
            "folder": str(library.folder),
        }

    def open_source(self, key: str) -> None:
        """The page can name a camera, but no file other than the one on the command line."""
        sources: dict[str, Source] = {str(number): number for number in list_cameras()}
        sources |= {SIMULATED: SIMULATED, self._source_key(self._given_source): self._given_source}
        if key not in sources:
            raise OculetError("that camera is no longer there")
        self._tracker.start(sources[key])

    def set_regions(self, regions: list) -> None:  # type: ignore[type-arg]
        if not all(isinstance(region, list) and len(region) == 4 and _all_finite(region) for region in regions):
            raise OculetError("a region is four numbers: x, y, width and height")
        self._tracker.regions = [tuple(map(round, region)) for region in regions]

    def start_recording(self, name: str, video: bool = False) -> None:
        self._tracker.start_recording(self._library.new_recording(name), video=video)

    def stop_recording(self) -> str:
        return self._tracker.stop_recording().stem

    def clear_targets(self, screen: dict | None = None) -> None:  # type: ignore[type-arg]
        self._tracker.clear_targets(_screen(screen) if screen else None)

    def show_target(self, x_px: float, y_px: float, time_s: float, perpendicular: bool = False) -> None:
        self._tracker.show_target(x_px, y_px, time_s, perpendicular=perpendicular)

    def look_at(self, x_px: float, y_px: float) -> None:
        if isinstance(self._tracker.feed, SimulatedFace):
            self._tracker.feed.look_at(x_px, y_px, briefly=True)

    def calibrate(self, method: str, camera: str, screen: dict, distance_mm: float | None = None) -> None:  # type: ignore[type-arg]
        """The result is only a candidate until it is accepted."""
        if camera not in _CAMERA_PLACES:
            raise OculetError(f"the camera is {' or '.join(_CAMERA_PLACES)}")
        size, place = _screen(screen), _CAMERA_PLACES[camera]
        at_mm = place and (place[0] * size.width_mm + place[2], place[1] * size.height_mm + place[3])
        self._candidate = None
        self._candidate = self._tracker.calibrate(method, use=False, distance_mm=distance_mm, camera_at_mm=at_mm)

    def validate(self) -> dict[str, Any]:
        quality = self._tracker.validate(self._candidate)
        if self._candidate:
            self._candidate = replace(self._candidate, quality=quality)
        return quality.to_dict()

    def accept(self, name: str, overwrite: bool = False) -> None:
        if self._candidate is None:
            raise OculetError("there is no new calibration to accept")
        path = self._library.calibration(name) if name else None
        if path and path.exists() and not overwrite:
            raise OculetError(f"a calibration named {name} already exists")
        self._tracker.calibration = self._candidate
        if path:
            self._candidate.save(path, overwrite=overwrite)
        self._named, self._candidate = (self._candidate, name), None

    def load_calibration(self, name: str) -> None:
        self._tracker.calibration = calibration = Calibration.load(self._library.calibration(name))
        self._named = calibration, name

    def recentre(self) -> None:
        name = self._named[1] if self._named[0] is self._tracker.calibration else ""
        self._named = self._tracker.recentre(), name

    def rough_point(self, screen: dict) -> None:  # type: ignore[type-arg]
        self._tracker.calibration = Calibration.uncalibrated(_screen(screen))

    @staticmethod
    def _source_key(source: Source) -> str:
        return str(source) if isinstance(source, int) or source == SIMULATED else "file"


def _all_finite(values: list[Any]) -> bool:
    return all(isinstance(value, float) and math.isfinite(value) for value in values)


def _screen(fields: dict[str, Any]) -> Screen:
    return Screen(*(fields.get(name, math.nan) for name in ("width_px", "height_px", "width_mm", "height_mm")))
