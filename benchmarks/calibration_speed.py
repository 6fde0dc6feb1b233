"""CPU time of fitting, applying and storing calibrations, on a simulated rig.

python benchmarks/calibration_speed.py
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from oculet import Calibration, GazeSample
from oculet.calibration import METHODS
from oculet.synthetic.rig import Rig, grid_px

RIG = Rig()
FRAMES = 30


def median_ms(job, repeats=7, calls=1):
    job()
    times_s = []
    for _ in range(repeats):
        start_s = time.process_time()
        for _ in range(calls):
            job()
        times_s.append((time.process_time() - start_s) / calls)
    return 1000 * np.median(times_s)


def timed_targets(columns, rows):
    """The point straight ahead, then a grid, each for one second."""
    points_px = np.vstack([RIG.perpendicular_px, grid_px(RIG.screen, columns, rows)])
    start_s = np.arange(len(points_px), dtype=float)
    targets = {"x_px": points_px[:, 0], "y_px": points_px[:, 1], "start_s": start_s, "end_s": start_s + 1}
    return RIG.record(np.repeat(points_px, FRAMES, axis=0), noise_deg=1), {**targets, "perpendicular": start_s == 0}


def moving_target(duration_s):
    time_s = np.arange(duration_s * FRAMES) / FRAMES
    x_px, y_px = 960 + 850 * np.sin(0.6 * time_s), 540 + 470 * np.sin(0.8 * time_s)
    return RIG.record(np.column_stack([x_px, y_px]), noise_deg=1), {"x_px": x_px, "y_px": y_px, "time_s": time_s}


def main():
    fit = partial(Calibration.fit, screen=RIG.screen, distance_mm=RIG.distance_mm)
    usual = timed_targets(4, 3)
    calibration = fit(*usual)
    sample = GazeSample(**usual[0].to_pandas().iloc[0])
    hour = RIG.record(np.tile(RIG.screen.centre_px, (3600 * FRAMES, 1)), moving=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "calibration.json")
        jobs = {
            **{f"fit {method}, 13 targets": partial(fit, *usual, method=method) for method in METHODS},
            "fit hybrid, 13 targets, no report": partial(fit, *usual, report=False),
            "fit hybrid, 301 targets": partial(fit, *timed_targets(20, 15)),
            "fit hybrid, moving target, 25 s": partial(fit, *moving_target(25)),
            "fit hybrid, moving target, 250 s": partial(fit, *moving_target(250)),
            "validate, 13 targets": partial(calibration.validate, *usual),
            "recentre, 2 targets": partial(calibration.recentre, *timed_targets(1, 1)),
            "apply, an hour at 30 fps": partial(calibration.apply, hour),
            "save": partial(calibration.save, path, overwrite=True),
            "load": partial(Calibration.load, path),
        }
        for name, job in jobs.items():
            print(f"{name:<36}{median_ms(job):8.1f} ms")
    print(f"{'point_px':<36}{1000 * median_ms(partial(calibration.point_px, sample), calls=5000):8.1f} us")


if __name__ == "__main__":
    main()
