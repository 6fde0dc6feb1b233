"""Time every feature through the library and the command line, at a usual size and at ten times it.

    python benchmarks/every_feature.py

The usual size is 10 s of video at 30 fps, 30 stills, and a recording of 6 minutes at 200 fps. Commands include
starting Python. The library's analyses start from a recording in memory.
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import footage
import numpy as np
from pipeline_speed import best_s, startup
from study_speed import REGIONS, SCREEN, made_up, timed

import oculet
from oculet import analysis, export
from oculet.report import write_report
from oculet.synthetic.rig import Rig, targets_by_frame
from oculet.tables import write_table


def tracking(folder, out, scale):
    count = 300 * scale
    eye, face = footage.pictures("pupil", 384), footage.pictures("gaze", 640)
    videos = {kind: footage.video(folder / kind, images, count) for kind, images in (("pupil", eye), ("gaze", face))}
    cases = [
        ("H.264", "pupil", videos["pupil"], {}),
        ("MJPEG", "pupil", footage.video(folder / "mjpeg", eye, count, "MJPEG"), {}),
        ("JPEG folder", "pupil", footage.image_folder(folder / "frames", eye, count), {"fps": 30}),
        ("12-bit TIFF stack", "pupil", footage.tiff_stack(folder / "stack", eye, count), {"fps": 30}),
        ("Pupil Core folder", "pupil", footage.pupil_core_folder(folder / "core", eye, count), {}),
        ("stills", "pupil", footage.image_folder(folder / "eyes", eye, count // 10), {"stills": True}),
        ("masks", "pupil", videos["pupil"], {"masks": out / "masks"}),
        ("overlay", "pupil", videos["pupil"], {"overlay": out / "overlay.mp4"}),
        ("H.264", "gaze", videos["gaze"], {}),
        ("stills", "gaze", footage.image_folder(folder / "faces", face, count // 10), {"stills": True}),
        ("overlay", "gaze", videos["gaze"], {"overlay": out / "overlay.mp4"}),
    ]
    for name, kind, source, options in cases:
        flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]
        track = partial(getattr(oculet, f"track_{kind}"), source, **options)
        yield f"{kind}: {name}", track, [kind, source, "-o", out / "out.csv", *flags]
    masked = oculet.track_pupil(videos["pupil"], masks=folder / "masks")
    masked.save(folder / "masked.csv")
    command = ["export", folder / "masked.csv", "--to", "ganzin", "-o", out]
    yield "pupil: export ganzin", partial(export.to_ganzin, masked, out), command


def calibration(folder, out, scale):
    points_px = np.random.default_rng(0).uniform(0.05, 0.95, (13 * scale, 2)) * (SCREEN.width_px, SCREEN.height_px)
    points_px = points_px.repeat(30, axis=0)
    recording, targets = Rig(SCREEN).record(points_px, noise_deg=1.0), targets_by_frame(points_px)
    recording.save(folder / "looks.csv")
    write_table(folder / "targets.csv", targets)
    command = ["calibrate", folder / "looks.csv", folder / "targets.csv", "-o", out / "me.json"]
    fit = partial(oculet.Calibration.fit, recording, targets, SCREEN)
    yield "calibration, 13 targets", fit, [*command, "--screen", "1920x1080", "--screen-mm", "344x194"]


def study(folder, out, scale):
    (folder / "regions.csv").write_text(REGIONS)
    for kind in ("pupil", "gaze"):
        recording, path = made_up(kind, 0.1 * scale), folder / f"{kind}.csv"
        recording.save(path)
        yield f"{kind}: analysis", partial(analysis.summarise, recording), ["analyse", path, "-o", out]
        yield f"{kind}: report", partial(write_report, recording, out / "a.html"), ["report", path, "-o", out]
        for name in ("bids", "asc", "nwb", "pupil-labs"):
            write = partial(getattr(export, f"to_{name.replace('-', '_')}"), recording, out)
            yield f"{kind}: export {name}", write, ["export", path, "--to", name, "-o", out]


def main():
    rows = {}
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            folder, out = Path(scratch), Path(scratch, "out")
            if scale == 1:
                startup(folder)
            for group in (tracking, calibration, study):
                for name, call, command in group(folder, out, scale):
                    # The first call pays for imports, which the command's figure already shows.
                    for work in [call] * (2 if scale == 1 else 1) + [partial(timed, command)]:
                        shutil.rmtree(out, ignore_errors=True)
                        rows.setdefault(name, {})[work is not call, scale] = best_s(work, 1)
                    shutil.rmtree(out)
    print("\n| Seconds | Library | Library, 10x | Command | Command, 10x |\n|---|---|---|---|---|")
    for name, times_s in rows.items():
        print(f"| {name} | {' | '.join(f'{times_s[key]:.2f}' for key in sorted(times_s))} |")


if __name__ == "__main__":
    main()
