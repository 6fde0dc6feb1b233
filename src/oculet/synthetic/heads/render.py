"""Draw a head as a pinhole camera sees it. The costly part, which depends on pose alone, is done once per pose."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from oculet.geometry.camera import Camera
from oculet.synthetic.heads.eyes import EYEBALL_RADIUS_MM, Eye, EyePatch, paint_eye
from oculet.synthetic.heads.glasses import corners_mm, see_glasses
from oculet.synthetic.heads.head import Head
from oculet.synthetic.heads.lids import EyeState
from oculet.synthetic.heads.sheet import BACK_MM, Array, mix, ramp, sample

_HEAD_BOUNDS_MM = np.array(
    [[x, y, z] for x, z in ((-100, BACK_MM), (100, BACK_MM), (-60, -25), (60, -25)) for y in (-130, 150)]
)
_EYE_BOUNDS_MM = np.array([[x, y, z] for x in (-22, 22) for y in (-17, 16) for z in (-12, -6)])
_HEAD_PLANES_MM = np.linspace(-60, BACK_MM + 1, 24, dtype=np.float32)
_EYE_PLANES_MM = np.linspace(-44, 22, 28, dtype=np.float32)
_EYE_PX_PER_MM = 1.6  # eyes are drawn at least this finely, then averaged down

Window = tuple[slice, slice]


def head_rotation(pitch_rad: float, yaw_rad: float, roll_rad: float = 0.0) -> Array:
    """From head axes to camera axes. Pitch grows upward, yaw to the subject's right, roll to their right shoulder."""
    turns = ((0.0, yaw_rad, 0.0), (-pitch_rad, 0.0, 0.0), (0.0, 0.0, -roll_rad))
    rotation: Array = np.linalg.multi_dot([cv2.Rodrigues(np.array(turn))[0] for turn in turns])
    return rotation


@dataclass(frozen=True)
class Picture:
    """A rendered frame, and each eye's opening in it."""

    image: Array  # RGB, uint8
    gaps_mm: tuple[float, ...]


class View:
    """One head in one pose before one camera, over a uint8 RGB backdrop of the camera's size."""

    def __init__(self, head: Head, camera: Camera, rotation: Array, position_mm: Array, backdrop: Array) -> None:
        self.head, self.camera, self.rotation, self.position_mm = head, camera, rotation, position_mm
        self._origin_mm = -position_mm @ rotation
        self._px_per_mm = camera.fx_px / float(position_mm[2])
        self._still = backdrop.copy()
        if window := self._window(_HEAD_BOUNDS_MM):
            self._still[window] = self._draw_head(window, backdrop[window])
        windows = [self._window(_EYE_BOUNDS_MM + eye.centre_mm) for eye in head.eyes]
        self._patches = [
            (window, patch := self._eye_patch(eye, window), self._feather(window, eye, patch)) if window else None
            for eye, window in zip(head.eyes, windows, strict=True)
        ]
        self._glasses = None
        if head.glasses and (window := self._window(corners_mm(head.glasses) * (1.15, 1, 1))):
            towards_camera = self._origin_mm / np.linalg.norm(self._origin_mm)
            layer = see_glasses(head.glasses, self._projector(window), self._still[window].shape, towards_camera)
            self._glasses = window, layer

    def eye_centres_mm(self) -> Array:
        """The centres of the eyeballs, in camera axes."""
        centres: Array = np.array([eye.centre_mm for eye in self.head.eyes]) @ self.rotation.T + self.position_mm
        return centres

    def looking_at(self, target_mm: Array) -> list[EyeState]:
        """Both eyes turned to a point in camera axes."""
        x, y, z = ((target_mm - self.eye_centres_mm()) @ self.rotation).T
        angles = zip(np.arctan2(-y, np.hypot(x, z)).tolist(), np.arctan2(-x, -z).tolist(), strict=True)
        return [EyeState(pitch, yaw) for pitch, yaw in angles]

    def project(self, points_mm: Array) -> Array:
        """From head axes to the image's pixels."""
        camera, points = self.camera, points_mm @ self.rotation.T + self.position_mm
        pixels: Array = points[:, :2] / points[:, 2:] * (camera.fx_px, camera.fy_px) + (camera.cx_px, camera.cy_px)
        return pixels

    def draw(self, states: Sequence[EyeState]) -> Picture:
        """The frame with the eyes in the given states. An eye outside the image has no gap."""
        image, gaps = self._still.copy(), []
        for eye, state, seen in zip(self.head.eyes, states, self._patches, strict=True):
            if seen is None:
                gaps.append(math.nan)
                continue
            window, patch, feather = seen
            painted, lids = paint_eye(eye, self.head.texture, patch, state)
            painted = cv2.resize(painted, feather.shape[::-1], interpolation=cv2.INTER_AREA)
            image[window] = cv2.convertScaleAbs(mix(image[window].astype(np.float32), painted, feather))
            gaps.append(lids.gap_mm)
        if self._glasses:
            window, layer = self._glasses
            image[window] = cv2.convertScaleAbs(layer.over(image[window].astype(np.float32)))
        return Picture(image, tuple(gaps))

    def _window(self, points_mm: Array) -> Window | None:
        pixels, size = self.project(points_mm), (self.camera.width_px, self.camera.height_px)
        left, top = np.clip(np.floor(pixels.min(axis=0)), 0, size).astype(int).tolist()
        right, bottom = np.clip(np.ceil(pixels.max(axis=0)) + 1, 0, size).astype(int).tolist()
        return (slice(top, bottom), slice(left, right)) if min(right - left, bottom - top) > 4 else None

    def _projector(
        self, window: Window, zoom: Array | float = 1.0, origin_mm: Array | float = 0.0
    ) -> Callable[[Array], Array]:
        corner = np.array([window[1].start, window[0].start]) - 0.5
        return lambda points_mm: (self.project(points_mm + origin_mm) - corner) * zoom - 0.5

    def _rays(self, window: Window, zoom: float) -> Array:
        """Rays evenly over a window, `zoom` to a pixel, as (x at z = 0, y at z = 0, dx/dz, dy/dz) in head axes."""
        camera, axes = self.camera, []
        for span, centre, focal in ((window[1], camera.cx_px, camera.fx_px), (window[0], camera.cy_px, camera.fy_px)):
            count = max(2, round((span.stop - span.start) * zoom))
            pixels = (np.arange(count) + 0.5) * (span.stop - span.start) / count + span.start - 0.5
            axes.append(((pixels - centre) / focal).astype(np.float32))
        x, y, z = (axes[0][None, :] * a + (axes[1][:, None] * b + c) for a, b, c in self.rotation.T.tolist())
        origin_x, origin_y, origin_z = self._origin_mm.tolist()
        slope_x, slope_y = x / z, y / z
        rays: Array = cv2.merge([origin_x - slope_x * origin_z, origin_y - slope_y * origin_z, slope_x, slope_y])
        return rays

    def _skin_hits(
        self, window: Window, step_mm: float, planes_mm: Array, size: tuple[int, int]
    ) -> tuple[Array, Array]:
        """The x and y at which rays first meet the depth map: marched on a coarse grid, then enlarged to `size`."""
        rays = self._rays(window, 1 / (step_mm * self._px_per_mm))
        start_x, start_y, slope_x, slope_y = rays.reshape(-1, 4).T
        planes = planes_mm[:, None]
        behind = planes - sample(self.head.depth_mm, start_x + slope_x * planes, start_y + slope_y * planes)
        behind[0], behind[-1] = np.minimum(behind[0], -1e-3), np.maximum(behind[-1], 1e-3)
        first, ray = (behind > 0).argmax(axis=0), np.arange(behind.shape[1])
        after, before = behind[first, ray], behind[first - 1, ray]
        z = planes_mm[first] - (planes_mm[1] - planes_mm[0]) * after / (after - before)
        x, y = (
            (start + slope * z).reshape(rays.shape[:2]) for start, slope in ((start_x, slope_x), (start_y, slope_y))
        )
        return cv2.resize(x, size), cv2.resize(y, size)

    def _draw_head(self, window: Window, backdrop: Array) -> Array:
        x, y = self._skin_hits(window, 3.0, _HEAD_PLANES_MM, (backdrop.shape[1], backdrop.shape[0]))
        texture = self.head.texture
        if self._px_per_mm < _EYE_PX_PER_MM:
            texture = cv2.resize(texture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        seen = sample(texture, x, y)
        lit = cv2.multiply(cv2.cvtColor(seen, cv2.COLOR_RGBA2RGB), sample(self.head.light, x, y), dtype=cv2.CV_8U)
        return mix(backdrop, lit, seen[..., 3] * np.float32(1 / 255))

    def _eye_patch(self, eye: Eye, window: Window) -> EyePatch:
        zoom = max(1, _EYE_PX_PER_MM / self._px_per_mm)
        centre_x, centre_y, _ = eye.centre_mm.tolist()
        rays = self._rays(window, zoom) - np.array([centre_x, centre_y, 0, 0], np.float32)
        x, y = self._skin_hits(window, 1.0, _EYE_PLANES_MM, (rays.shape[1], rays.shape[0]))
        start_x, start_y, slope_x, slope_y = cv2.split(rays)
        a, half_b = slope_x**2 + slope_y**2 + 1, start_x * slope_x + start_y * slope_y
        c = start_x**2 + start_y**2 - EYEBALL_RADIUS_MM**2
        z = (-half_b - np.sqrt(np.maximum(half_b**2 - a * c, 0))) / a
        towards_camera = self._origin_mm - eye.centre_mm
        return EyePatch(
            x_mm=x - centre_x,
            y_mm=y - centre_y,
            rays=rays,
            ball_mm=cv2.merge([start_x + slope_x * z, start_y + slope_y * z, z]),
            light=sample(self.head.light, x, y),
            towards_camera=towards_camera / np.linalg.norm(towards_camera),
            project=self._projector(window, np.divide(x.shape, self._still[window].shape[:2])[::-1], eye.centre_mm),
            px_per_mm=self._px_per_mm * zoom,
        )

    def _feather(self, window: Window, eye: Eye, patch: EyePatch) -> Array:
        """Where a patch replaces the head's picture: not at its edges, nor where rays pass the side of the face."""
        rows, columns = (np.arange(span.stop - span.start, dtype=np.float32) for span in window)
        edge = np.minimum(np.minimum(rows, rows[::-1])[:, None], np.minimum(columns, columns[::-1]))
        depth_mm = sample(
            self.head.depth_mm, patch.x_mm + float(eye.centre_mm[0]), patch.y_mm + float(eye.centre_mm[1])
        )
        feather: Array = ramp(edge, 0, 2.5 * self._px_per_mm) * ramp(cv2.resize(depth_mm, edge.shape[::-1]), 20, 12)
        return feather
