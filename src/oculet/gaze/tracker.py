"""Frames in, gaze samples out."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, cast

import cv2
import numpy as np

from oculet.errors import OculetError
from oculet.files import PathLike
from oculet.gaze.blinks import BlinkGate
from oculet.gaze.camera_file import read_camera_file
from oculet.gaze.face import FaceModels
from oculet.gaze.fusion import NO_ANGLES, Gaze, gaze_from_readings
from oculet.gaze.head import Head, estimate_head
from oculet.gaze.network import EyeNetwork, Reading
from oculet.gaze.normalise import normalise
from oculet.gaze.smoothing import Smoother
from oculet.gaze.subject import Subject
from oculet.geometry.camera import DEFAULT_FOV_DEG, Camera, check_fov
from oculet.geometry.directions import Floats
from oculet.images import Image, to_rgb
from oculet.samples.frame import Frame
from oculet.samples.gaze import GazeDetail, GazeSample

if TYPE_CHECKING:
    from oculet.calibration import Calibration
    from oculet.geometry.screen import Screen

# Only for deciding when to run the mesh and the detector on frames without a clock.
NOMINAL_FRAME_S = 1 / 30
STILL_SHIFT_MM = (0.75, 0.75, 0.0)


class GazeTracker:
    """Gaze from a webcam, one sample a frame. One instance serves one thread.

    calibration: a `Calibration`, or its file; gives the screen columns. It can be swapped while running.
    camera: an OpenCV calibration file, or a `Camera`. Or give `fov_deg`, the field of view across the diagonal.
    mirrored: the frames are mirror images. Results are as for the unmirrored camera.
    stills: the frames are unrelated pictures.
    screen: without a calibration, gives a rough point on this screen, marked as uncalibrated.
    model: another eye network, as written by `oculet train gaze`.
    follow: skip the face mesh on frames where the face can be followed without it.
    """

    def __init__(
        self,
        calibration: "Calibration | PathLike | None" = None,
        *,
        camera: Camera | PathLike | None = None,
        fov_deg: float | None = None,
        mirrored: bool = False,
        stills: bool = False,
        screen: "Screen | None" = None,
        model: PathLike | None = None,
        follow: bool = True,
    ) -> None:
        if camera is not None and fov_deg is not None:
            raise OculetError("give a camera file or a field of view, not both")
        self._fov_deg = DEFAULT_FOV_DEG if fov_deg is None else fov_deg
        check_fov(self._fov_deg)
        self._intrinsics = camera if camera is None or isinstance(camera, Camera) else read_camera_file(camera)
        self._mirrored, self._stills, self._screen = mirrored, stills, screen
        self._network = EyeNetwork(model)
        # A network that gives only angles leaves blinks and hidden eyes to the shipped one.
        self._lookout = None if self._network.sees_blinks else EyeNetwork()
        self._follow = follow and not stills
        self._models = FaceModels()
        self.reset()
        self.calibration = calibration

    def reset(self) -> None:
        """Forget the person and the frame size, as before the first frame. The calibration stays."""
        self._camera: Camera | None = None
        self._forget_face()

    @property
    def calibration(self) -> "Calibration | None":
        return self._calibration

    @calibration.setter
    def calibration(self, calibration: "Calibration | PathLike | None") -> None:
        if calibration is not None or self._screen is not None:
            from oculet.calibration import Calibration

            if calibration is None:
                calibration = Calibration.uncalibrated(cast("Screen", self._screen))
            elif not isinstance(calibration, Calibration):
                calibration = Calibration.load(calibration)
            calibration.check(self._describe(self._camera), self._screen)
        self._calibration = calibration

    def describe(self) -> dict[str, Any]:
        """The settings, models and calibration behind the samples, and the camera once a frame was seen."""
        description = self._describe(self._camera)
        if self._calibration is not None:
            description["settings"]["calibrated"] = self._calibration.calibrated
            description |= self._calibration.metadata()
        return description

    def track(self, frames: Iterable[Frame]) -> Iterator[GazeSample]:
        """One sample for each frame, in order."""
        return map(self.update, frames)

    def update(self, frame: Frame) -> GazeSample:
        if not isinstance(frame, Frame):
            raise OculetError(f"the tracker takes a Frame, not {type(frame).__name__}: use oculet.Frame(image=...)")
        image = to_rgb(frame.image)
        camera = self._camera_for(image)
        if self._mirrored:
            image = cast(Image, cv2.flip(image, 1))
        if self._stills:
            landmarks_px, others = self._models.search(image) or (None, [])
        else:
            landmarks_px = self._subject.locate(image, self._advance(frame.time_s))
            others = self._subject.others
        if landmarks_px is None:
            sample = GazeSample(frame.index, frame.time_s, "no_face", faces=len(others), file=frame.file)
        else:
            sample = self._measure(frame, image, camera, landmarks_px, 1 + len(others))
        calibration = self._calibration  # read once, as another thread may swap it
        if calibration is None:
            return sample
        x_px, y_px = calibration.point_px(sample)
        smooth_x_px, smooth_y_px = calibration.point_px(
            sample._replace(pitch_deg=sample.smooth_pitch_deg, yaw_deg=sample.smooth_yaw_deg)
        )
        return sample._replace(screen_x_px=x_px, screen_y_px=y_px, smooth_x_px=smooth_x_px, smooth_y_px=smooth_y_px)

    def catch_up(self) -> None:
        """Do now the routine checks that the next `update` would start with. The samples are the same, but sooner."""
        self._subject.catch_up()

    def _measure(self, frame: Frame, image: Image, camera: Camera, landmarks_px: Floats, faces: int) -> GazeSample:
        head = estimate_head(landmarks_px, camera)
        crops = normalise(image, camera, head, self._network.spec)
        readings = self._read_still(image, camera, head) if self._stills else self._network.read(crops)
        readings *= 2 // len(readings)
        if self._lookout:
            states = self._lookout.read(normalise(image, camera, head, self._lookout.spec))
            readings = [Reading(*own[:4], *state[4:]) for own, state in zip(readings, states, strict=True)]
        gaze = gaze_from_readings(readings, head, crops, camera)
        smooth_deg = gaze.angles_deg
        if gaze.lids and not self._stills and math.isfinite(frame.time_s):
            if self._blinks.blinking(frame.time_s, *gaze.lids):
                gaze, smooth_deg = Gaze("closed", gaze.openness), NO_ANGLES
            elif gaze.status == "ok":
                smooth_deg = self._smoother.update(frame.time_s, *gaze.angles_deg)
        self._subject.note_eyes(shut=gaze.status == "closed")
        if self._mirrored:
            landmarks_px = landmarks_px * (-1, 1, 1) + (camera.width_px - 1, 0, 0)
        eye_x_mm, eye_y_mm, eye_z_mm = head.centre_mm.tolist()
        head_pitch_deg, head_yaw_deg, head_roll_deg = head.angles_deg
        return GazeSample(
            frame.index,
            frame.time_s,
            gaze.status,
            gaze.confidence,
            *gaze.angles_deg,
            eye_x_mm=eye_x_mm,
            eye_y_mm=eye_y_mm,
            eye_z_mm=eye_z_mm,
            head_pitch_deg=head_pitch_deg,
            head_yaw_deg=head_yaw_deg,
            head_roll_deg=head_roll_deg,
            right_openness=gaze.openness[0],
            left_openness=gaze.openness[1],
            faces=faces,
            person=self._subject.person,
            eyes_used=gaze.eyes_used,
            pitch_sd_deg=gaze.sd_deg[0],
            yaw_sd_deg=gaze.sd_deg[1],
            right_pitch_deg=gaze.eyes_deg[0][0],
            right_yaw_deg=gaze.eyes_deg[0][1],
            left_pitch_deg=gaze.eyes_deg[1][0],
            left_yaw_deg=gaze.eyes_deg[1][1],
            smooth_pitch_deg=smooth_deg[0],
            smooth_yaw_deg=smooth_deg[1],
            file=frame.file,
            detail=GazeDetail(landmarks_px[:, :2], camera, self._mirrored),
        )

    def _read_still(self, image: Image, camera: Camera, head: Head) -> list[Reading]:
        """A still has no neighbours in time to average the network's noise over, so it is read twice, shifted."""
        shift_mm = head.rotation @ STILL_SHIFT_MM
        heads = (head._replace(eyes_mm=head.eyes_mm + sign * shift_mm) for sign in (1, -1))
        both = [self._network.read(normalise(image, camera, shifted, self._network.spec)) for shifted in heads]
        return [Reading(*row) for row in np.mean(both, axis=0).tolist()]

    def _forget_face(self) -> None:
        self._subject = Subject(self._models, follow=self._follow)
        self._smoother, self._blinks = Smoother(), BlinkGate()
        self._clock_s, self._last_time_s = 0.0, math.nan

    def _advance(self, time_s: float) -> float:
        """A clock that always runs forward, whatever the frames' times do."""
        elapsed_s, self._last_time_s = time_s - self._last_time_s, time_s
        self._clock_s += elapsed_s if 0 < elapsed_s < math.inf else NOMINAL_FRAME_S
        return self._clock_s

    def _camera_for(self, image: Image) -> Camera:
        height_px, width_px = image.shape[:2]
        camera = self._camera
        if camera is None or (camera.width_px, camera.height_px) != (width_px, height_px):
            if self._intrinsics is None:
                camera = Camera.from_fov(width_px, height_px, self._fov_deg)
            else:
                camera = self._intrinsics.resized(width_px, height_px)
            if self._calibration is not None:
                self._calibration.check(self._describe(camera))
            self._forget_face()
            self._camera = camera
        return camera

    def _describe(self, camera: Camera | None) -> dict[str, Any]:
        settings = {
            "fov_deg": self._fov_deg if self._intrinsics is None else None,
            "mirrored": self._mirrored,
            "stills": self._stills,
            "follow": self._follow,
        }
        models = {
            "gaze": self._network.model.sha256,
            "face_detector": self._models.detector.model.sha256,
            "face_mesh": self._models.mesh.model.sha256,
        }
        if self._lookout:
            models["blinks"] = self._lookout.model.sha256
        return {"settings": settings, "models": models, **({"camera": asdict(camera)} if camera else {})}
