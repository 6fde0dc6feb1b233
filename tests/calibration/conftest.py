from typing import NamedTuple

import numpy as np
import pytest

from oculet import Recording
from oculet.calibration.cues import sight_deg
from oculet.synthetic.rig import Rig, grid_px, targets_by_frame


class Sitting(NamedTuple):
    recording: Recording
    targets: dict


class Lab:
    """Sittings at a simulated rig, seen through a tracker that gets one person's eyes wrong in a steady way."""

    def __init__(self, rig=None, *, offset_deg=(0, 0), gain=(1, 1), noise_deg=0.0):
        self.rig = rig or Rig()
        self.screen = self.rig.screen
        self.offset_deg, self.gain, self.noise_deg = offset_deg, gain, noise_deg

    def record(self, points_px, **options):
        true = self.rig.record(points_px, noise_deg=self.noise_deg, **options)
        # A network sees angles from the line to the camera.
        sight = sight_deg(true.__getitem__)
        seen = {
            name: (true[name] - sight[axis]) * self.gain[axis] + self.offset_deg[axis] + sight[axis]
            for axis, name in enumerate(("yaw_deg", "pitch_deg"))
        }
        return true.with_columns(**seen)

    def by_frame(self, points_px, frames=1, **options):
        points_px = np.repeat(np.reshape(points_px, (-1, 2)), frames, axis=0)
        return Sitting(self.record(points_px, **options), targets_by_frame(points_px))

    def grid(self, columns, rows, frames=1, **options):
        return self.by_frame(grid_px(self.screen, columns, rows), frames, **options)

    def timed(self, points_px, edit=lambda looked_px: None):
        """1.5 s a target. The eyes arrive 0.3 s late, and `edit` may send them elsewhere."""
        points_px = np.reshape(points_px, (-1, 2)).astype(float)
        looked_px = np.roll(np.repeat(points_px, 45, axis=0), 9, axis=0)
        edit(looked_px)
        start_s = np.arange(len(points_px)) * 1.5 - 0.001
        targets = {"x_px": points_px[:, 0], "y_px": points_px[:, 1], "start_s": start_s, "end_s": start_s + 1.5}
        return Sitting(self.record(looked_px), targets)

    def error(self, calibration, *, moving=False):
        """The quality on targets, and with noise, that no fit has seen."""
        return calibration.validate(*self.grid(7, 5, frames=9, moving=moving, seed=99))


@pytest.fixture
def make_lab():
    return Lab


@pytest.fixture
def ideal():
    return Lab()


@pytest.fixture
def lab():
    return Lab(offset_deg=(2, 6), gain=(0.8, 0.7), noise_deg=0.5)


@pytest.fixture
def without_gaze():
    def without_gaze(recording, rows, status):
        columns = {name: recording[name].copy() for name in ("status", "pitch_deg", "yaw_deg")}
        for name, column in columns.items():
            column[rows] = status if name == "status" else np.nan
        return recording.with_columns(**columns)

    return without_gaze
