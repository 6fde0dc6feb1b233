"""The demo's clips. `python -m oculet.demo.clips` renders them again."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from oculet.geometry.screen import Screen
from oculet.images import to_rgb
from oculet.samples.frame import Frame
from oculet.tables import write_table
from oculet.tracking.encoding import video_encoder

FOLDER = Path(__file__).with_name("data")
SCREEN = Screen(1920, 1080, 344, 194)

_FPS = 30
_FRAMES_PER_TARGET = 30


def _encode(name: str, frames: Iterable[Frame]) -> None:
    with video_encoder(FOLDER / name, crf=21, preset="slow") as encoder:
        for frame in frames:
            encoder.add(to_rgb(frame.image), frame.time_s)


def render_eye() -> None:
    from oculet.synthetic.closeup.clips import DEMO_FPS, demo_clip

    eyes = list(demo_clip())
    _encode("eye.mp4", (Frame(eye.image, index / DEMO_FPS) for index, eye in enumerate(eyes)))
    truth = {"time_s": np.arange(len(eyes)) / DEMO_FPS, "major_px": [eye.pupil.major_px for eye in eyes]}
    write_table(FOLDER / "eye-truth.csv", truth, overwrite=True)


def render_face() -> None:
    from oculet.synthetic.heads.participant import SimulatedParticipant

    participant = SimulatedParticipant(SCREEN, distance_mm=480, fps=_FPS)
    camera = iter(participant)
    shares = [
        (0.5, 0.5),
        (0.1, 0.1),
        (0.9, 0.9),
        (0.1, 0.9),
        (0.9, 0.1),
        (0.1, 0.5),
        (0.5, 0.1),
        (0.9, 0.5),
        (0.5, 0.9),
    ]
    points_px = np.array(shares) * (SCREEN.width_px, SCREEN.height_px)
    frames = []
    for index in range(len(points_px) * _FRAMES_PER_TARGET):
        target, since = divmod(index, _FRAMES_PER_TARGET)
        if since == 5:
            participant.look_at(*points_px[target])
        if (target, since) == (4, 18):
            participant.blink()
        sway = np.sin(index / _FPS * np.array([0.9, 1.3, 0.6]))
        participant.move_head(8 * sway[0], 3 * sway[1], yaw_deg=3 * sway[2], roll_deg=1.5 * sway[0])
        frames.append(next(camera))
    _encode("face.mp4", frames)
    start_s = np.arange(len(points_px)) * _FRAMES_PER_TARGET / _FPS
    targets = {"x_px": points_px[:, 0], "y_px": points_px[:, 1], "start_s": start_s}
    write_table(FOLDER / "targets.csv", {**targets, "end_s": start_s + _FRAMES_PER_TARGET / _FPS}, overwrite=True)


if __name__ == "__main__":
    render_eye()
    render_face()
