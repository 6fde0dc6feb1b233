"""Lab Streaming Layer outlets, described as in https://github.com/sccn/xdf/wiki/Gaze-Meta-Data."""

import socket
from collections.abc import Callable
from math import nan
from typing import NamedTuple

import pylsl

from oculet.streams.events import Event, Marker, Reading
from oculet.version import __version__


class Channel(NamedTuple):
    """`label` is the recording column that the channel carries."""

    label: str
    type: str
    unit: str
    coordinate_system: str = ""
    eye: str = "both"


_SHARED = (Channel("confidence", "Confidence", "normalized"), Channel("frame", "FrameNumber", "count"))
_CHANNELS = {
    "gaze": (
        Channel("screen_x_px", "ScreenX", "pixels", "image-space"),
        Channel("screen_y_px", "ScreenY", "pixels", "image-space"),
        Channel("pitch_deg", "Pitch", "degrees", "camera-space"),
        Channel("yaw_deg", "Yaw", "degrees", "camera-space"),
        Channel("eye_x_mm", "PositionX", "mm", "camera-space"),
        Channel("eye_y_mm", "PositionY", "mm", "camera-space"),
        Channel("eye_z_mm", "PositionZ", "mm", "camera-space"),
        Channel("left_openness", "Openness", "normalized", eye="left"),
        Channel("right_openness", "Openness", "normalized", eye="right"),
        *_SHARED,
        Channel("calibrated", "Calibrated", "boolean"),
    ),
    "pupil": (
        Channel("x_px", "PupilX", "pixels", "image-space"),
        Channel("y_px", "PupilY", "pixels", "image-space"),
        Channel("major_px", "Diameter", "pixels", "image-space"),
        Channel("diameter_mm", "Diameter", "mm"),
        *_SHARED,
    ),
}


class LslOutlets:
    """A listener that sends samples to the stream `name`, and markers to `name`-markers.

    `now_s` reads the tracker's clock. With several `eyes`, each has its own run of channels.
    """

    def __init__(self, kind: str, now_s: Callable[[], float], *, eyes: int = 1, name: str = "oculet") -> None:
        self._channels = _CHANNELS[kind]
        self._now_s = now_s
        # Cameras change rate with the light and drop frames. A nominal rate would make readers respace the samples.
        info = _info(name, "Gaze", len(self._channels) * eyes, pylsl.cf_double64, kind)
        channels = info.desc().append_child("channels")
        for eye in range(eyes):
            for channel in self._channels:
                fields = channel._asdict() | {"label": f"{channel.label}_{eye}" if eyes > 1 else channel.label}
                if kind == "pupil":
                    del fields["eye"]  # A close-up does not say which eye it shows.
                element = channels.append_child("channel")
                for field, value in fields.items():
                    if value:
                        element.append_child_value(field, value)
        self._samples = pylsl.StreamOutlet(info)
        self._markers = pylsl.StreamOutlet(_info(f"{name}-markers", "Markers", 1, pylsl.cf_string, kind))

    def __call__(self, event: Event) -> None:
        if isinstance(event, Reading):
            rows = [{**sample._asdict(), "calibrated": event.calibrated} for sample in event.samples]
            values = [row[channel.label] for row in rows for channel in self._channels]
            numbers = [nan if value is None else float(value) for value in values]
            self._samples.push_sample(numbers, self._lsl_time_s(event.samples[0].time_s))
        elif isinstance(event, Marker):
            self._markers.push_sample([event.label], self._lsl_time_s(event.time_s))

    def _lsl_time_s(self, time_s: float) -> float:
        # The least of three differences, in case the thread is paused between two clock reads.
        return time_s - min(-float(pylsl.local_clock()) + self._now_s() for _ in range(3))


def _info(name: str, content: str, channels: int, value_format: int, kind: str) -> pylsl.StreamInfo:
    source_id = f"{name}-{kind}@{socket.gethostname()}"
    info = pylsl.StreamInfo(name, content, channels, pylsl.IRREGULAR_RATE, value_format, source_id)
    acquisition = info.desc().append_child("acquisition")
    acquisition.append_child_value("manufacturer", "oculet")
    acquisition.append_child_value("model", f"oculet {__version__} {kind} tracker")
    return info
