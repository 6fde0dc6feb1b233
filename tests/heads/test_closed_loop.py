"""The simulated participant, through the tracker and a calibration, and back to the screen."""

import itertools

import numpy as np
import pandas as pd
import pytest

import oculet
from oculet.geometry.directions import angle_between_deg
from oculet.geometry.screen import on_plane
from oculet.synthetic.heads.participant import SimulatedParticipant

SCREEN = oculet.Screen(1920, 1080, 344, 194)
CALIBRATION_DOTS = list(itertools.product((100, 960, 1820), (80, 540, 1000)))
TEST_DOTS = list(itertools.product((300, 750, 1170, 1620), (250, 540, 830)))


class Session:
    def __init__(self):
        self.participant, self.tracker, self.time_s = SimulatedParticipant(SCREEN), oculet.GazeTracker(), 0.0

    def sample(self, after_s=0.3):
        self.time_s += after_s
        return self.tracker.update(self.participant.frame(self.time_s))

    def look(self, dot):
        self.participant.look_at(*dot)
        return self.sample()

    def error_deg(self):
        """The mean angle at the eye between each dot and the point reported for it."""
        self.sample(), self.sample()
        points_px = [(sample.screen_x_px, sample.screen_y_px) for sample in map(self.look, TEST_DOTS)]
        rays = self.participant.camera_pose.to_camera_axes(on_plane(SCREEN.to_mm([points_px, TEST_DOTS])))
        return angle_between_deg(*(rays - self.participant.eye_mm)).mean()


@pytest.fixture(scope="module")
def calibration():
    session, dots = Session(), CALIBRATION_DOTS * 2
    session.sample()
    samples = [session.look(dot) for dot in dots]
    recording = oculet.Recording.from_samples("gaze", samples, session.tracker.describe())
    targets = pd.DataFrame(dots, columns=["x_px", "y_px"]).assign(frame=recording["frame"])
    return oculet.Calibration.fit(recording, targets, SCREEN)


def error_deg(calibration, **head):
    session = Session()
    session.tracker.calibration = calibration
    session.participant.move_head(**head)
    return session.error_deg()


@pytest.fixture(scope="module")
def still_error_deg(calibration):
    return error_deg(calibration)


def test_calibrated_gaze_lands_on_new_dots(still_error_deg):
    assert still_error_deg < 1.2


@pytest.mark.parametrize(
    "move",
    [{name: sign * 100} for name in ("x_mm", "y_mm", "z_mm") for sign in (1, -1)]
    + [{name: sign * 15} for name in ("yaw_deg", "roll_deg") for sign in (1, -1)]
    + [{"pitch_deg": -15}],
    ids=str,
)
def test_moving_the_head_after_calibration_adds_under_a_degree(calibration, still_error_deg, move):
    assert error_deg(calibration, **move) - still_error_deg < 1


def test_tipping_the_head_back_adds_under_two_degrees(calibration, still_error_deg):
    """It lowers the lids, which the network takes partly for a look down."""
    assert error_deg(calibration, pitch_deg=15) - still_error_deg < 2


def test_a_blink_gives_no_gaze_and_looking_far_down_does():
    session = Session()
    assert session.look((960, 1900)).status == "ok"
    assert session.look((960, 540)).status == "ok"
    session.participant.blink()
    blink = [(session.sample(1 / 30), session.participant.closure) for _ in range(20)]
    shut = [sample for sample, closure in blink if closure > 0.6]
    assert len(shut) >= 4
    assert all(sample.status == "closed" and np.isnan(sample.pitch_deg) for sample in shut)
    assert blink[-1][0].status == "ok"


def test_the_participant_is_a_frame_source_with_its_own_clock():
    participant = SimulatedParticipant(SCREEN, fps=100)
    frames = iter(participant)
    first = next(frames)
    participant.look_at(1920, 540)
    path = [(next(frames), participant.gaze_px[0]) for _ in range(10)]
    assert (first.image.shape, first.time_s, path[-1][0].index, path[-1][0].time_s) == ((480, 640, 3), 0, 10, 0.1)
    assert 960 < path[0][1] < path[2][1] < path[-1][1] == 1920


def test_impossible_commands_are_refused():
    participant = SimulatedParticipant(SCREEN)
    for command in (
        lambda: participant.move_head(z_mm=540),
        lambda: participant.move_head(yaw_deg=90),
        lambda: participant.look_at(np.nan, 0),
        lambda: participant.blink(0),
    ):
        with pytest.raises(oculet.OculetError):
            command()
