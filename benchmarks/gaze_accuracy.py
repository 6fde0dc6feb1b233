"""Gaze accuracy on real people and on rendered ones.

    python benchmarks/gaze_accuracy.py SHARED [--only dots pursuit unityeyes rendered] [--model FILE]

SHARED holds score.py, data/measure/gaze and data/train. Real sets are tracked with default settings.
"""

import argparse
import importlib.util
import json
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import oculet
from oculet.gaze.network import DEFAULT_MODEL
from oculet.geometry.directions import angle_between_deg, angles_from_direction, direction_from_angles
from oculet.geometry.screen import CameraPose, on_plane
from oculet.runtime import Model
from oculet.synthetic.heads.material import Material
from oculet.synthetic.heads.sittings import Conditions
from oculet.training.gaze.pool import EYE_CROP, render_pool

DOTS_CAMERA = CameraPose(y_mm=-8)
# UnityEyes' corners are those of the opening, without the caruncle. This is their distance in its mean shape.
OPENING_MM = 23.0
BANDS = {
    "skin_lightness": [0, 45, 60, 100],
    "glasses": None,
    "eye_width_px": [15, 20, 30, 45, 80],
    "head_turn_deg": [0, 15, 30, 60],
    "dim": None,
    "side_light": None,
}


def load_scorer(shared):
    spec = importlib.util.spec_from_file_location("score", shared / "score.py")
    sys.modules["score"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def track(source, options, *, stills):
    tracker = oculet.GazeTracker(
        stills=stills, model=options.model, fov_deg=options.fov, follow=not options.mesh_every_frame
    )
    samples = list(tracker.track(oculet.read_frames(source)))
    return oculet.Recording.from_samples("gaze", samples, tracker.describe())


def pitch_errors_deg(sitting, recording):
    dots_mm = DOTS_CAMERA.to_camera_axes(on_plane(oculet.Screen(**sitting.screen).to_mm(sitting.targets_px)))
    eyes_mm = np.column_stack([recording[f"eye_{axis}_mm"] for axis in "xyz"])
    return recording["pitch_deg"] - np.degrees(angles_from_direction(dots_mm - eyes_mm)[0])


def dots(shared, options):
    score, folder = load_scorer(shared), shared / "data/measure/gaze/dots"
    sittings = score.read_sittings(folder)
    recordings = {sitting.folder: track(sitting.folder / "images", options, stills=True) for sitting in sittings}
    refused = []

    def predict(calibrated, frames, tested):
        x_px, y_px = calibrated.targets_px[frames].T
        targets = pd.DataFrame({"frame": frames, "x_px": x_px, "y_px": y_px})
        try:
            calibration = oculet.Calibration.fit(
                recordings[calibrated.folder], targets, oculet.Screen(**calibrated.screen)
            )
        except oculet.OculetError:
            refused.append(calibrated)
            return np.full(tested.targets_px.shape, np.nan)
        applied = calibration.apply(recordings[tested.folder])
        return np.column_stack([applied["screen_x_px"], applied["screen_y_px"]])

    pitch = {}
    for sitting in sittings:
        pitch.setdefault(sitting.person, []).extend(pitch_errors_deg(sitting, recordings[sitting.folder]))
    return {
        "mean_and_median_mm": score.score_dots(folder, predict),
        "calibrations_refused": len(refused),
        "reported": round(np.mean([recording["status"] == "ok" for recording in recordings.values()]), 3),
        "mean_pitch_error_deg": {person: round(np.nanmean(errors), 1) for person, errors in pitch.items()},
    }


def pursuit(shared, options):
    score, results = load_scorer(shared), {}
    for folder in sorted((shared / "data/measure/gaze/pursuit").iterdir()):
        rows = track(folder / "video.mp4", options, stills=False).to_pandas()[["status", "yaw_deg", "pitch_deg"]]
        results[folder.name] = score.score_pursuit(folder, rows.to_dict("records"))
    return results


def unityeyes_crops(path):
    """Left eyes, centred between their corners, and their true directions. The set has no head pose.

    All were rendered from one distance, so they share a scale: that of the eyes least foreshortened by a turn.
    """
    crops = []
    size = np.array([EYE_CROP.width_px, EYE_CROP.height_px])
    with zipfile.ZipFile(path) as archive:
        labels = pd.read_csv(archive.open("labels.csv"))
        inner, outer = (labels[[f"{end}_x_px", f"{end}_y_px"]].to_numpy() for end in ("inner", "outer"))
        step_px = np.percentile(np.linalg.norm(outer - inner, axis=1), 75) / OPENING_MM * EYE_CROP.mm_per_px / 2
        for file, centre_px in zip(labels["file"], (inner + outer) / 2, strict=True):
            image = cv2.imdecode(np.frombuffer(archive.read(f"images/{file}"), np.uint8), cv2.IMREAD_COLOR)
            warp = np.column_stack([np.eye(2) * step_px, centre_px - (size - 0.5) * step_px])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            double = cv2.warpAffine(image, warp, size * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            crops.append(cv2.resize(double, size, interpolation=cv2.INTER_AREA)[..., ::-1])
    return np.array(crops, np.float32), labels[["gaze_x", "gaze_y", "gaze_z"]].to_numpy()


def unityeyes(shared, options):
    crops, directions = unityeyes_crops(shared / "data/measure/gaze/unityeyes.zip")
    found = Model.load(options.model, "gaze").run(crops, np.zeros((len(crops), 3), np.float32))[0][:, :2]
    offsets_deg = np.degrees(found.T - angles_from_direction(directions)).mean(axis=1)
    return {
        "mean_angle_deg": round(angle_between_deg(direction_from_angles(*found.T), directions).mean(), 2),
        "mean_pitch_and_yaw_error_deg": offsets_deg.round(1).tolist(),
    }


def rendered(shared, options, sittings=600):
    """Single frames of held-out portraits. `offset_removed` takes off the mean error of the sitting's other shots."""
    pool = render_pool(Material(shared / "data/train"), sittings, held_out=True)
    network = Model.load(options.model, "gaze")
    outputs = np.array(
        [
            network.run(images.reshape(-1, *images.shape[2:]).astype(np.float32), head.reshape(-1, 3))[0]
            for images, head in zip(pool.images, pool.head, strict=True)
        ]
    ).reshape(*pool.blink.shape, -1)
    errors = np.degrees(outputs[..., :2] - pool.gaze_rad)
    errors[:, :, 0, 1] *= -1  # the right eye is mirrored
    weights = outputs[..., 2:4] ** -2
    errors = (errors * weights).sum(axis=2) / weights.sum(axis=2)
    clear = (pool.covered == 0).all(axis=2)
    shown = clear & (pool.blink[..., 0] == 0)
    errors[~shown] = 0
    others = (errors.sum(axis=1, keepdims=True) - errors) / np.maximum(shown.sum(axis=1) - 1, 1)[:, None, None]
    table = pd.DataFrame(pool.conditions[:, :, 0][shown], columns=Conditions._fields)
    table["raw_deg"], table["offset_removed_deg"] = (
        np.linalg.norm(e[shown], axis=1) for e in (errors, errors - others)
    )

    def summary(rows):
        return {
            "frames": len(rows),
            **{name: round(float(rows[name].mean()), 1) for name in ("raw_deg", "offset_removed_deg")},
        }

    results = {"all": summary(table)}
    for name, edges in BANDS.items():
        bands = table[name] > 0 if edges is None else pd.cut(table[name], edges)
        results |= {f"{name} {band}": summary(rows) for band, rows in table.groupby(bands, observed=True)}
    closed, hidden = outputs[..., 4] >= 0.5, outputs[..., 6] >= 0.5
    looking_down = shown[..., None] & (pool.gaze_rad[..., 0] - pool.head[..., 0] < np.radians(-25))
    shares = {
        "shut eyes called closed or hidden": (closed | hidden)[clear[..., None] & (pool.blink > 0.8)],
        "open eyes called closed": closed[shown],
        "open eyes called closed, looking over 25 degrees down": closed[looking_down],
        "covered eyes called hidden": hidden[pool.covered > 0],
        "open eyes called hidden": hidden[shown],
    }
    return results | {name: round(float(calls.mean()), 3) for name, calls in shares.items()}


def main():
    parts = {part.__name__: part for part in (dots, pursuit, unityeyes, rendered)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--model", type=Path, default=DEFAULT_MODEL)
    parser.add_argument("--fov", type=float, metavar="DEG", help="tell the tracker this field of view")
    parser.add_argument("--mesh-every-frame", action="store_true", help="never follow the face without the mesh")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for name in arguments.only:
        print(name)
        for key, value in parts[name](arguments.shared, arguments).items():
            print(f"  {key}: {json.dumps(value)}", flush=True)


if __name__ == "__main__":
    main()
