"""What the user should change to be tracked well, in plain words."""

from collections import Counter, deque
from math import inf

import numpy as np

from oculet.live.tracker import LiveTracker
from oculet.samples.frame import Frame
from oculet.samples.gaze import GazeSample
from oculet.streams.events import Sample
from oculet.tracking.subject import shows_face

DARK_LEVEL = 45
NEAR_MM, FAR_MM = 280, 950
MAX_TURN_DEG = 35
SUBJECT_EVERY_S = 2.0

HINTS = {
    "ok": "Tracking well",
    "dark": "Too dark. Add light from the front, and check the lens cover.",
    "no_face": "No face in view. Sit in front of the camera.",
    "faces": "More than one face in view. Only one person is tracked.",
    "far": "Too far away. Move to about an arm's length from the camera.",
    "near": "Too close. Move back a little.",
    "turned": "Your head is turned away. Face the screen.",
    "eyes_hidden": "Your eyes are hidden or out of the picture.",
    "closed": "The eyes seem closed.",
    "no_pupil": "No pupil in view. Aim the camera at the eye, or drag a region around it.",
    "whole_face": "This is a whole face, in which the pupil cannot be trusted. Use a close-up, or drag a region.",
}


class Hints:
    def __init__(self) -> None:
        self._recent: deque[str] = deque(maxlen=4)
        self._whole_face = False
        self._checked_s = -inf

    def current(self, tracker: LiveTracker) -> dict[str, str] | None:
        """The commonest of the last few, so that a blink does not make it flicker."""
        if not (newest := tracker.newest):
            return None
        self._recent.append("whole_face" if self._whole_face else hint(newest[0], newest[1].samples[0]))
        key = Counter(self._recent).most_common(1)[0][0]
        return {"key": key, "text": HINTS[key]}

    def check_subject(self, tracker: LiveTracker) -> None:
        """Takes some milliseconds, so it is kept off the event loop."""
        if tracker.now_s() - self._checked_s > SUBJECT_EVERY_S:
            self._checked_s = tracker.now_s()
            self._whole_face = seeks_pupil_in_face(tracker)


def seeks_pupil_in_face(tracker: LiveTracker) -> bool:
    newest = tracker.newest
    unguided = tracker.kind == "pupil" and tracker.eyes == 1 and not tracker.regions
    return bool(unguided and newest and shows_face(newest[0]))


def hint(frame: Frame, sample: Sample) -> str:
    """A key of HINTS."""
    if not isinstance(sample, GazeSample):
        if sample.status in ("ok", "closed"):
            return sample.status
        return "dark" if _brightness(frame, None) < DARK_LEVEL / 2 else "no_pupil"
    if _brightness(frame, sample) < DARK_LEVEL:
        return "dark"
    if sample.status == "no_face":
        return "no_face"
    problems = {
        "faces": sample.faces > 1,
        "far": sample.eye_z_mm > FAR_MM,
        "near": sample.eye_z_mm < NEAR_MM,
        "turned": max(abs(sample.head_yaw_deg), abs(sample.head_pitch_deg)) > MAX_TURN_DEG,
        "eyes_hidden": sample.status not in ("ok", "closed"),
        "closed": sample.status == "closed",
    }
    return next((key for key, present in problems.items() if present), "ok")


def _brightness(frame: Frame, sample: GazeSample | None) -> float:
    """The bright end of the face, or of the picture. A mean would take dark skin in good light for darkness."""
    image = frame.image
    if sample is not None and sample.detail is not None:
        corners = sample.detail.landmarks_px.min(axis=0), sample.detail.landmarks_px.max(axis=0)
        (left, top), (right, bottom) = np.clip(corners, 0, (image.shape[1] - 1, image.shape[0] - 1)).astype(int)
        image = image[top : bottom + 1, left : right + 1]
    step = max(1, len(image) // 24)
    values = image[::step, ::step].ravel()
    rank = len(values) * 9 // 10
    return float(np.partition(values, rank)[rank])
