"""Rendered people at the simulated rig, written in EYEDIAP's layout so that they are read as real data would be."""

from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from oculet.errors import OculetError
from oculet.progress import with_progress
from oculet.synthetic.heads.head import random_head
from oculet.synthetic.heads.lighting import LIGHTS
from oculet.synthetic.heads.material import Face, Material
from oculet.synthetic.heads.participant import FACE_FILE, SimulatedParticipant
from oculet.synthetic.heads.webcam import random_webcam
from oculet.synthetic.rig import SWAY_DEG, SWAY_MM, Rig
from oculet.training.datasets.gaze import read_sittings
from oculet.training.datasets.sitting import Sitting
from oculet.training.experiments.study import Study, identity
from oculet.training.gaze.pool import portraits

# EYEDIAP's world has y up and z towards the camera, with its origin a metre in front of it.
_WORLD_AXES, _CAMERA_AT_M = np.diag([1.0, -1, -1]), np.array([0.0, 0, 1])
_GLASSES_SHARE = 0.25


def sittings_with_screen(path: Path) -> list[Sitting]:
    sittings = [one for one in read_sittings(path) if one.screen]
    if not sittings:
        raise OculetError(f"no sitting in {path} says what its screen is")
    return sittings


def crowd(study: Study) -> list[Sitting]:
    """The people that networks learn from: rendered ones, or the user's own data."""
    if study.train_data:
        sittings = sittings_with_screen(study.train_data)
        return [
            one.thinned(None if study.size_name == "full" else 5 * study.size.frames_per_sitting) for one in sittings
        ]
    return _rendered(study, "crowd", study.size.people, study.size.frames_per_sitting, held_out=False)


def desk_people(study: Study) -> list[Sitting]:
    """People to calibrate, from portraits that neither the crowd nor the shipped network has."""
    return _rendered(study, "desk", study.size.desk_people, study.size.desk_frames, held_out=True)


def _rendered(study: Study, name: str, people: int, frames: int, *, held_out: bool) -> list[Sitting]:
    inputs = [identity(study.material)]
    folder = study.place(name, *inputs)

    def render() -> None:
        material = Material(study.material) if study.material else None
        names = np.random.default_rng(study.seed).permutation(
            portraits(material, held_out=held_out) if material else []
        )
        for person in with_progress(range(people), "Rendering people", people):
            random = np.random.default_rng([study.seed, held_out, person])
            face = material.face(names[person % len(names)], random) if material else Face.load(FACE_FILE)
            participant = seat(face, random)
            for head in "SM":
                write_session(folder / "Data" / f"{person + 1}_A_DS_{head}", participant, frames, random)

    study.remember(name, inputs, render)
    # Each frame has its own target and pose.
    return [replace(one, stills=True) for one in read_sittings(folder)]


def seat(face: Face, random: np.random.Generator) -> SimulatedParticipant:
    rig, light = Rig(), LIGHTS[random.integers(len(LIGHTS))]
    return SimulatedParticipant(
        rig.screen,
        camera_pose=rig.camera,
        distance_mm=rig.distance_mm,
        head=random_head(random, face, glasses=random.random() < _GLASSES_SHARE, light=light),
        webcam=random_webcam(random, face.skin, dim=False),
        seed=int(random.integers(2**31)),
    )


def write_session(folder: Path, participant: SimulatedParticipant, frames: int, random: np.random.Generator) -> None:
    """Random targets, with a new head pose for each if the folder's name ends in M."""
    folder.mkdir(parents=True, exist_ok=True)
    camera, screen = participant.camera, participant.screen
    shown, eyes = [], []
    participant.move_head()
    with av.open(str(folder / "rgb_vga.mov"), "w") as video:
        stream = video.add_stream("mjpeg", rate=30, options={"qmin": "2", "qmax": "2"})
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = camera.width_px, camera.height_px, "yuvj420p"
        for number in range(frames):
            if folder.name.endswith("M"):
                *shift_mm, pitch_deg, yaw_deg = (random.uniform(-1, 1, 5) * (SWAY_MM + SWAY_DEG)).tolist()
                participant.move_head(*shift_mm, pitch_deg=pitch_deg, yaw_deg=yaw_deg)
            participant.look_at(*(random.uniform(0.02, 0.98, 2) * (screen.width_px, screen.height_px)).tolist())
            image = participant.frame(number + frames * folder.name.endswith("M")).image
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
            world_m = _WORLD_AXES @ participant.eye_mm / 1000 + _CAMERA_AT_M
            shown.append([number, *participant.gaze_px, *participant.target_mm / 1000])
            eyes.append([number, *np.tile(camera.project(participant.eye_mm), 6), *world_m, *world_m])
        video.mux(stream.encode())
    np.savetxt(folder / "screen_coordinates.txt", shown, "%.9g", ";", header="Screen", comments="")
    np.savetxt(folder / "eye_tracking.txt", eyes, "%.9g", ";", header="Eyes", comments="")
    matrix = [[camera.fx_px, 0, camera.cx_px], [0, camera.fy_px, camera.cy_px], [0, 0, 1]]
    size = [[camera.width_px, camera.height_px]]
    with (folder / "rgb_vga_calibration.txt").open("w", encoding="ascii") as file:
        for title, rows in {"resolution": size, "intrinsics": matrix, "R": _WORLD_AXES, "T": _CAMERA_AT_M}.items():
            np.savetxt(file, np.array(rows), "%.9g", ";", header=f"[{title}]", comments="")
