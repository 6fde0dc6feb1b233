"""Time `oculet analyse`, `report` and `export` on long recordings at 200 frames a second, as whole commands.

    python benchmarks/study_speed.py [--hours 1 10] [--kinds pupil gaze] [--only WORD...] [--keep FOLDER]

The recordings are made up, with every column that the trackers write, a blink every four seconds, three saccades a
second and a marker every six seconds. Ten hours of gaze take about 1.5 GB of disk, and twice that of memory.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np

from oculet import Calibration, GazeSample, PupilSample, Recording, Screen

RATE_HZ = 200
SCREEN = Screen(1920, 1080, 344, 194)
REGIONS = "name,x_px,y_px,width_px,height_px\n" + "".join(f"strip {i},{192 * i},0,192,1080\n" for i in range(10))


def made_up(kind, hours):
    random = np.random.default_rng(0)
    time_s = np.arange(round(hours * 3600 * RATE_HZ)) / RATE_HZ
    closed = (time_s + np.sin(time_s / 7)) % 4 < 0.2
    seen = np.where(closed, np.nan, 1)

    def noisy(values, deviation):
        return (values + random.normal(0, deviation, time_s.size)) * seen

    def jumps(deviation):
        """Three resting places a second, with 40 ms between them."""
        places = random.normal(0, deviation, int(time_s[-1] * 3) + 2)
        return np.interp(time_s, (np.arange(places.size)[:, None] / 3 + [0.04, 1 / 3 - 1e-6]).ravel(), places.repeat(2))

    sample = PupilSample if kind == "pupil" else GazeSample
    floats = [name for name, default in sample._field_defaults.items() if isinstance(default, float)]
    columns = {
        "frame": np.arange(time_s.size),
        "time_s": time_s,
        "status": np.array(["ok", "closed"], object)[closed.astype(int)],
    }
    columns |= {name: noisy(0.8, 0.02) for name in floats}
    columns["confidence"] = np.nan_to_num(noisy(0.9, 0.02))
    markers = [{"time_s": at_s, "label": "flash"} for at_s in np.arange(1, time_s[-1], 6.0).tolist()]
    if kind == "pupil":
        phase = np.maximum(time_s % 6 - 1.25, 0) / 0.35
        major_px = noisy(60 + 4 * np.sin(time_s / 90) - 4 * phase**2 * np.exp(2 - phase), 0.2)
        columns |= {"x_px": noisy(320 + jumps(30), 0.2), "y_px": noisy(240 + jumps(20), 0.2), "angle_deg": noisy(90, 9)}
        columns |= {"major_px": major_px, "minor_px": 0.9 * major_px, "area_px2": 0.7 * major_px**2}
        return Recording(kind, columns, {"markers": markers, "source": {"width_px": 640, "height_px": 480}})
    columns |= {"yaw_deg": noisy(jumps(6), 0.4), "pitch_deg": noisy(jumps(3) - 9, 0.4), "eye_z_mm": noisy(600, 1)}
    columns |= {"faces": np.ones(time_s.size, int), "eyes_used": 2 * ~closed}
    recording = Recording(kind, columns, {"markers": markers})
    targets = Calibration.uncalibrated(SCREEN).apply(recording.select(slice(100, 3000, 200))).to_pandas().dropna()
    targets = {
        "frame": targets.frame,
        "x_px": targets.screen_x_px.clip(0, 1919),
        "y_px": targets.screen_y_px.clip(0, 1079),
    }
    return Calibration.fit(recording, targets, SCREEN).apply(recording)


def save_made_up(kind, hours, path):
    made_up(kind, hours).save(path)


def commands(kind, folder):
    yield "analyse", ["analyse", *(["--reflex"] if kind == "pupil" else ["--regions", folder / "regions.csv"])]
    yield "report", ["report"]
    for name in ("bids", "asc", "nwb", "pupil-labs"):
        yield f"export {name}", ["export", "--to", name]


def timed(arguments):
    """Wall and CPU seconds, and peak memory in MB."""
    start_s = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "oculet", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    message = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(message)
    return time.perf_counter() - start_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 10])
    parser.add_argument("--kinds", nargs="+", choices=["pupil", "gaze"], default=["pupil", "gaze"])
    parser.add_argument("--only", nargs="+", metavar="WORD", help="such as analyse or bids")
    parser.add_argument("--keep", type=Path, help="keep the made-up recordings here, and use them again")
    options = parser.parse_args()
    print("| Recording | Command | Wall (s) | CPU (s) | CPU per hour (s) | Peak memory (MB) | Output (MB) |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, max_tasks_per_child=1) as maker:
        folder, out = options.keep or Path(scratch), Path(scratch, "out")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "regions.csv").write_text(REGIONS)
        for kind, hours in product(options.kinds, options.hours):
            if not (path := folder / f"{kind}-{hours:g}h.csv").exists():
                # In a process of its own, since a child's peak memory starts from its parent's.
                maker.submit(save_made_up, kind, hours, path).result()
            for name, arguments in commands(kind, folder):
                if options.only and name.split()[-1] not in options.only:
                    continue
                wall_s, cpu_s, peak_mb = timed([*arguments, path, "-o", out])
                size_mb = sum(file.stat().st_size for file in out.rglob("*") if file.is_file()) / 1e6
                shutil.rmtree(out)
                cells = f"{wall_s:.1f} | {cpu_s:.1f} | {cpu_s / hours:.1f} | {peak_mb:.0f} | {size_mb:.1f}"
                print(f"| {kind}, {hours:g} h | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
