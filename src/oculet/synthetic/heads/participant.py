"""A rendered person at a screen, who looks where they are told, blinks and moves their head."""

import itertools
import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from oculet.errors import OculetError
from oculet.geometry.camera import Camera
from oculet.geometry.directions import angle_between_deg
from oculet.geometry.screen import CameraPose, Screen, camera_rotation, on_plane
from oculet.samples.frame import Frame
from oculet.synthetic.heads.head import Head, typical_head
from oculet.synthetic.heads.material import Face
from oculet.synthetic.heads.render import View, head_rotation
from oculet.synthetic.heads.sheet import Array
from oculet.synthetic.heads.webcam import Webcam

# Material(folder).face("composite-006").save(FACE_FILE) makes it.
FACE_FILE = Path(__file__).with_name("participant.npz")
_CAMERA_ABOVE_SCREEN = CameraPose(y_mm=-8.0)
_NEAREST_MM = 150.0
_LONG_AGO = (-math.inf, 1.0)  # the start and duration, in seconds, of a movement that is over
# A saccade's duration grows with its size (the main sequence).
_SACCADE_S, _SACCADE_S_PER_DEG = 0.021, 0.0022
_BLINK_PHASES = (0.0, 0.2, 0.6, 1.0)  # starts to close, shut, starts to open, open
_SHIRT_OUTLINE_MM = np.array([[40, 95], [70, 135], [175, 175], [215, 225], [245, 700]])


@cache
def shipped_head(*, glasses: bool = False) -> Head:
    """The participant's default head. Its face is an average of several portraits, and is nobody's own."""
    return typical_head(Face.load(FACE_FILE), glasses=glasses)


class SimulatedParticipant:
    """A frame source with known gaze. Commands start at the last frame's time, and may come from another thread.

    camera, camera_pose: by default 640x480, just above the screen's top centre.
    distance_mm: from the screen to the eyes, which rest a little below its top.
    head: another person, such as `random_head` makes.
    """

    def __init__(
        self,
        screen: Screen,
        *,
        camera: Camera | None = None,
        camera_pose: CameraPose = _CAMERA_ABOVE_SCREEN,
        distance_mm: float = 550.0,
        head: Head | None = None,
        webcam: Webcam | None = None,
        fps: float = 30.0,
        seed: int = 0,
    ) -> None:
        self.screen, self.camera, self.camera_pose = screen, camera or Camera.from_fov(640, 480), camera_pose
        if self.camera.distortion:
            raise OculetError("the simulated participant is drawn without lens distortion")
        if not 0 < fps < math.inf:
            raise OculetError(f"fps must be above zero, not {fps}")
        self._head, self._webcam, self._fps = head or shipped_head(), webcam or Webcam(), fps
        self._rest_mm = np.array([0.0, 0.15 * screen.height_mm, -distance_mm])
        self._random, self._lock = np.random.default_rng(seed), threading.Lock()
        self._room = _draw_room(self.camera)
        self._index, self._time_s = 0, -math.inf
        self._from_px = self._to_px = np.array(screen.centre_px)
        self._saccade_s = self._blink_s = _LONG_AGO
        self._view: View | None = None
        self.move_head()

    def look_at(self, x_px: float, y_px: float) -> None:
        """Make a saccade to a point of the screen, or beside it. It lands within about 0.1 s."""
        if not math.isfinite(x_px + y_px):
            raise OculetError(f"cannot look at ({x_px}, {y_px})")
        with self._lock:
            self._from_px, self._to_px = np.array(self.gaze_px), np.array([x_px, y_px], float)
            size_deg = float(angle_between_deg(*(self._point_mm([self._from_px, self._to_px]) - self.eye_mm)))
            self._saccade_s = self._time_s, _SACCADE_S + _SACCADE_S_PER_DEG * size_deg

    def blink(self, duration_s: float = 0.25) -> None:
        """Shut both eyes and open them again."""
        if not 0 < duration_s < math.inf:
            raise OculetError(f"a blink must last longer than zero seconds, not {duration_s}")
        with self._lock:
            self._blink_s = self._time_s, duration_s

    def move_head(
        self,
        x_mm: float = 0.0,
        y_mm: float = 0.0,
        z_mm: float = 0.0,
        *,
        pitch_deg: float = 0.0,
        yaw_deg: float = 0.0,
        roll_deg: float = 0.0,
    ) -> None:
        """Put the head this far from rest: to the participant's right, down, and towards the screen.

        Angles are as in a gaze recording, and zero when facing the screen's plane. The eyes stay on their target.
        """
        position_mm = self.camera_pose.to_camera_axes(self._rest_mm + np.array([x_mm, y_mm, z_mm]))
        turn = head_rotation(*np.radians([pitch_deg, yaw_deg, roll_deg]))
        rotation = self.camera_pose.rotation.T @ camera_rotation(0, 0, 0) @ turn
        if not (position_mm[2] >= _NEAREST_MM and position_mm @ rotation[:, 2] > 0.4 * np.linalg.norm(position_mm)):
            raise OculetError(f"the head must be at least {_NEAREST_MM:g} mm in front of the camera, and face it")
        with self._lock:
            self._pose, self._view = (rotation, position_mm), None

    @property
    def eye_mm(self) -> Array:
        """The point midway between the centres of the eyeballs, in camera axes."""
        return self._pose[1]

    @property
    def gaze_px(self) -> tuple[float, float]:
        """Where the participant was looking at the last frame."""
        share = self._progress(*self._saccade_s)
        x_px, y_px = (self._from_px + (self._to_px - self._from_px) * share**2 * (3 - 2 * share)).tolist()
        return x_px, y_px

    @property
    def target_mm(self) -> Array:
        """`gaze_px` in camera axes."""
        return self._point_mm(self.gaze_px)

    @property
    def closure(self) -> float:
        """How far the lids were shut at the last frame, from 0 to 1."""
        return float(np.interp(self._progress(*self._blink_s), _BLINK_PHASES, (0, 1, 1, 0)))

    def frame(self, time_s: float) -> Frame:
        """The camera's next frame, taken at this time."""
        with self._lock:
            if self._index == 0 and self._blink_s is not _LONG_AGO:
                self._blink_s = time_s, self._blink_s[1]
            self._time_s, self._index = time_s, self._index + 1
            if self._view is None:
                self._view = View(self._head, self.camera, *self._pose, self._draw_shirt())
            states = [replace(state, blink=self.closure) for state in self._view.looking_at(self.target_mm)]
            return Frame(self._webcam.capture(self._view.draw(states).image, self._random), time_s, self._index - 1)

    def __iter__(self) -> Iterator[Frame]:
        """Frames without end, on a simulated clock that carries on from the last frame."""
        start_s = self._time_s + 1 / self._fps if self._index else 0.0
        return (self.frame(start_s + count / self._fps) for count in itertools.count())

    def _progress(self, start_s: float, duration_s: float) -> float:
        return 1.0 if start_s == -math.inf else min(max((self._time_s - start_s) / duration_s, 0.0), 1.0)

    def _point_mm(self, points_px: tuple[float, float] | list[Array]) -> Array:
        return self.camera_pose.to_camera_axes(on_plane(self.screen.to_mm(points_px)))

    def _draw_shirt(self) -> Array:
        outline_mm = np.vstack([_SHIRT_OUTLINE_MM, _SHIRT_OUTLINE_MM[::-1] * (-1, 1)])
        points_mm = np.column_stack([outline_mm, np.full(len(outline_mm), 70)]) + self.eye_mm
        corners = (self.camera.project(points_mm) * 16).astype(np.int32)
        return cv2.fillPoly(self._room.copy(), [corners], (52, 70, 92), cv2.LINE_AA, 4)


def _draw_room(camera: Camera) -> Array:
    wall = np.array([[[196, 200, 204], [178, 183, 190]], [[168, 170, 172], [146, 150, 156]]], np.uint8)
    return cv2.resize(wall, (camera.width_px, camera.height_px), interpolation=cv2.INTER_CUBIC)
