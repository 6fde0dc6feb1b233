"""A simulated desk that gives true gaze rays, with no pictures: for testing and comparing calibrations."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from oculet.geometry.directions import Floats, angles_from_direction
from oculet.geometry.screen import CameraPose, Screen, on_plane
from oculet.recording import Recording

# A moving head drifts this far each way along the screen's axes, and turns this far in pitch and yaw.
SWAY_MM = (100.0, 50.0, 100.0)
SWAY_DEG = (10.0, 20.0)
SWAY_PERIODS_S = (2.0, 6.0)

CAMERAS = {
    "above": CameraPose(5, -25, -15, -9),
    "below": CameraPose(0, 320, -40, 20),
    "left": CameraPose(-310, 150, -30, 5, 27),
    "right": CameraPose(330, 250, -80, 15, -30, 2),
}


def grid_px(screen: Screen, columns: int, rows: int, margin: float = 0.08) -> Floats:
    """Targets in reading order, `margin` of the screen in from its edges. A single row or column is central."""
    across, down = (np.linspace(margin, 1 - margin, count) if count > 1 else [0.5] for count in (columns, rows))
    return np.array([(x * screen.width_px, y * screen.height_px) for y in down for x in across])


def targets_by_frame(points_px: ArrayLike) -> dict[str, Floats]:
    """The targets table for `Rig.record(points_px)`."""
    x_px, y_px = np.reshape(np.asarray(points_px, np.float64), (-1, 2)).T
    return {"frame": np.arange(len(x_px), dtype=np.float64), "x_px": x_px, "y_px": y_px}


@dataclass(frozen=True)
class Rig:
    """A screen, a camera and the resting place of the eyes, in mm from the screen's top centre (see `CameraPose`).

    Rays are true unless `focal_scale`, the tracker's focal length over the camera's, is not 1.
    """

    screen: Screen = field(default_factory=lambda: Screen(1920, 1080, 527, 296))
    camera: CameraPose = CAMERAS["above"]
    eye_mm: tuple[float, float, float] = (15.0, 90.0, -620.0)
    fps: float = 30.0
    focal_scale: float = 1.0

    @property
    def distance_mm(self) -> float:
        return -self.eye_mm[2]

    @property
    def perpendicular_px(self) -> Floats:
        """The point straight ahead of the resting eyes, which the geometric method needs."""
        return self.screen.to_px(self.eye_mm[:2])

    def record(self, points_px: ArrayLike, *, moving: bool = False, noise_deg: float = 0.0, seed: int = 0) -> Recording:
        """One frame for each of the points looked at, with the head at rest or swaying smoothly."""
        random = np.random.default_rng(seed)
        points_mm = on_plane(self.screen.to_mm(np.reshape(points_px, (-1, 2))))
        frames = np.arange(len(points_mm))
        time_s = frames / self.fps
        cycles = time_s[:, None] / random.uniform(*SWAY_PERIODS_S, size=5) + random.uniform(size=5)
        sway = np.sin(2 * np.pi * cycles) * (SWAY_MM + SWAY_DEG) * moving
        eyes_mm = self.camera.to_camera_axes(self.eye_mm + sway[:, :3])
        gaze_deg = np.degrees(angles_from_direction(self.camera.to_camera_axes(points_mm) - eyes_mm))
        gaze_deg += random.normal(0, noise_deg, gaze_deg.shape)
        head_deg = np.degrees(angles_from_direction(self.camera.rotation[2])) + sway[:, 3:]
        # A wrong focal length misplaces the eyes in depth, and angles are read from their line to the camera.
        believed_mm = eyes_mm * (1, 1, self.focal_scale)
        turn_deg = np.degrees(np.subtract(angles_from_direction(-believed_mm), angles_from_direction(-eyes_mm)))
        ones = np.ones(len(frames))
        columns = {
            "frame": frames,
            "time_s": time_s,
            "status": np.full(len(frames), "ok", object),
            "confidence": ones,
            **dict(zip(("pitch_deg", "yaw_deg"), gaze_deg + turn_deg, strict=True)),
            **dict(zip(("eye_x_mm", "eye_y_mm", "eye_z_mm"), believed_mm.T, strict=True)),
            **dict(zip(("head_pitch_deg", "head_yaw_deg"), head_deg.T + turn_deg, strict=True)),
            "head_roll_deg": 0 * ones,
            "left_openness": ones,
            "right_openness": ones,
            "faces": np.ones_like(frames),
        }
        return Recording("gaze", columns)
