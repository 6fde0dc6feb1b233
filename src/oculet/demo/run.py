"""The demo's steps, which are the ones a user takes."""

import filecmp
import shutil
from collections.abc import Iterator
from pathlib import Path

from oculet.calibration import Calibration
from oculet.demo.clips import FOLDER, SCREEN
from oculet.demo.plot import save_plot
from oculet.files import atomic_path, check_output
from oculet.synthetic.closeup.clips import DEMO_MM_PER_PX
from oculet.tracking import track_gaze, track_pupil

_INPUTS = ("eye.mp4", "face.mp4", "targets.csv", "CREDITS.txt")
_RESULTS = ("eye.csv", "eye-overlay.mp4", "face.csv", "face-overlay.mp4", "calibration.json", "demo.png")


def run_demo(folder: Path, *, overwrite: bool = False) -> Iterator[str]:
    """Fill `folder`, and yield a line about each step. An earlier demo there is replaced, but no other files."""
    earlier = folder / "CREDITS.txt"
    overwrite |= earlier.is_file() and filecmp.cmp(earlier, FOLDER / earlier.name, shallow=False)
    for name in _INPUTS + _RESULTS:
        check_output(folder / name, overwrite=overwrite)
    for name in _INPUTS:
        with atomic_path(folder / name, overwrite=True) as temporary:
            shutil.copyfile(FOLDER / name, temporary)

    pupil = track_pupil(
        folder / "eye.mp4", mm_per_px=DEMO_MM_PER_PX, overlay=folder / "eye-overlay.mp4", overwrite=True
    )
    pupil.save(folder / "eye.csv", overwrite=True)
    diameters_mm = pupil["diameter_mm"][pupil["status"] == "ok"]
    yield (
        f"Pupil: {len(pupil)} frames, {(pupil['status'] == 'closed').sum()} of them closed; "
        f"the diameter ranges from {diameters_mm.min():.1f} to {diameters_mm.max():.1f} mm."
    )

    gaze = track_gaze(folder / "face.mp4", overlay=folder / "face-overlay.mp4", overwrite=True)
    calibration = Calibration.fit(gaze, folder / "targets.csv", SCREEN)
    calibration.save(folder / "calibration.json", overwrite=True)
    gaze = calibration.apply(gaze)
    gaze.save(folder / "face.csv", overwrite=True)
    if quality := calibration.quality:
        yield (
            f"Gaze: {len(gaze)} frames; the error on targets left out of the calibration is "
            f"{quality.error_mm:.1f} mm, or {quality.error_deg:.1f} degrees."
        )

    save_plot(folder, pupil, gaze)
    yield f"Both clips are rendered. The results are in {folder}; start with {folder / 'demo.png'}."
