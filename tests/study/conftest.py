"""Recordings made from arrays, whose true events are known."""

import numpy as np
import pytest

from oculet.analysis import with_screen
from oculet.geometry.screen import Screen
from oculet.recording import Recording

SCREEN = Screen(1920, 1080, 344, 194)
DISTANCE_MM = 600


def _statuses(time_s, periods):
    status = np.full(time_s.size, "ok", object)
    for start_s, end_s, word in periods:
        status[(time_s >= start_s - 1e-9) & (time_s < end_s - 1e-9)] = word
    return status


def _pupil(rate_hz=30, duration_s=10, *, diameter=lambda t: 40 + 0 * t, periods=(), noise=0, time_s=None, cover=None):
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz if time_s is None else time_s
    status = _statuses(time_s, periods)
    seen = np.where(status == "ok", 1, np.nan)
    major_px = (diameter(time_s) + np.random.default_rng(0).normal(0, noise, time_s.size)) * seen
    columns = {
        "frame": np.arange(time_s.size),
        "time_s": time_s,
        "status": status,
        "confidence": np.nan_to_num(0.9 * seen),
        "x_px": 100 * seen,
        "y_px": 60 * seen,
        "major_px": major_px,
        "minor_px": 0.8 * major_px,
        "angle_deg": 30 * seen,
        "area_px2": np.pi / 4 * 0.8 * major_px**2 * (1 - (cover(time_s) if cover else 0)),
    }
    return Recording("pupil", columns, {"source": {"width_px": 320, "height_px": 240}})


def _gaze(rate_hz=30, points_px=((400, 300), (1500, 300), (1500, 800), (400, 800)), *, periods=(), noise_px=0):
    """A second on each point, with a 50 ms saccade centred on each whole second."""
    time_s = np.arange(len(points_px) * rate_hz) / rate_hz
    knots_s = (np.arange(len(points_px))[:, None] + [0.025, 0.975]).ravel()
    status = _statuses(time_s, periods)
    seen = np.where(status == "ok", 1, np.nan)
    place_px = np.column_stack([np.interp(time_s, knots_s, axis) for axis in np.repeat(points_px, 2, axis=0).T])
    place_px = (place_px + np.random.default_rng(0).normal(0, noise_px, place_px.shape)) * seen[:, None]
    right_deg, down_deg = SCREEN.to_deg(place_px, DISTANCE_MM).T
    openness = np.select([status == "ok", status == "closed"], [0.8, 0.08], np.nan)
    columns = {
        "frame": np.arange(time_s.size),
        "time_s": time_s,
        "status": status,
        "confidence": np.nan_to_num(0.9 * seen),
        "pitch_deg": -down_deg,
        "yaw_deg": right_deg,
        "eye_x_mm": 0 * seen,
        "eye_y_mm": 20 * seen,
        "eye_z_mm": DISTANCE_MM * seen,
        "left_openness": openness,
        "right_openness": openness,
        "screen_x_px": place_px[:, 0],
        "screen_y_px": place_px[:, 1],
    }
    return with_screen(Recording("gaze", columns), SCREEN, DISTANCE_MM)


def _two_eyes(*eyes, interleaved=True):
    columns = {name: np.concatenate([eye[name] for eye in eyes]) for name in eyes[0].columns}
    both = Recording(
        "pupil", columns | {"eye": np.repeat(range(len(eyes)), [len(eye) for eye in eyes])}, eyes[0].metadata
    )
    return both.select(np.argsort(both["frame"], kind="stable")) if interleaved else both


@pytest.fixture
def pupil():
    return _pupil


@pytest.fixture
def gaze():
    return _gaze


@pytest.fixture
def two_eyes():
    return _two_eyes


@pytest.fixture
def uncalibrated():
    columns = _gaze(periods=[(0.5, 0.7, "closed")]).columns
    return Recording("gaze", {name: column for name, column in columns.items() if not name.startswith("screen")})


@pytest.fixture
def stills():
    recording = _pupil(periods=[(1, 2, "no_pupil")])
    return recording.with_columns(time_s=np.full(len(recording), np.nan))


@pytest.fixture
def saved(tmp_path):
    def save(recording, name="eye.csv"):
        recording.save(tmp_path / name)
        return tmp_path / name

    return save
