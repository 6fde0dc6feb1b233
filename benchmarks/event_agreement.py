"""Sample-level agreement (Cohen's kappa) of fixation and saccade detectors with two human coders.

    python benchmarks/event_agreement.py DATA

DATA is a folder of CSV files with time_s, x_px, y_px, coder_1 and coder_2, recorded at 500 Hz on a 1024x768 screen of
380x300 mm at 670 mm (Larsson et al. 2013; Andersson et al. 2017). Needs pymovements.
"""

import argparse
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pymovements as pm
from scipy.signal import lfilter

from oculet.analysis.movements import classify_gaze

FIXATION, SACCADE, BLINK = 1, 2, 5
CODERS = ("coder_1", "coder_2")
# The rate in Hz, the standard deviation of the noise added to each axis in degrees, and how long that noise lingers in
# seconds. A real webcam's noise wanders, like the last condition's.
CONDITIONS = ((500, 0.0, 0), (30, 0.5, 0), (30, 1.0, 0), (30, 1.0, 0.2))
NOISE_DRAWS = 3


def load(folder, rate_hz, noise_deg, memory_s):
    """Each file as a camera of that rate would sample it, in degrees. The tracker wrote (0, 0) for a lost sample."""
    random = np.random.default_rng(0)
    trials = []
    for path, _ in product(sorted(folder.glob("*.csv")), range(NOISE_DRAWS if noise_deg else 1)):
        table = pd.read_csv(path)
        stride = 500 / rate_hz
        table = table.iloc[np.arange(random.integers(int(stride)), len(table) - 1, stride).round().astype(int)]
        x_mm, y_mm = (table.x_px / 1024 - 0.5) * 380, (table.y_px / 768 - 0.5) * 300
        position = np.degrees(np.c_[np.arctan2(x_mm, 670), np.arctan2(y_mm, np.hypot(670, x_mm))])
        position[(table.x_px == 0) & (table.y_px == 0)] = np.nan
        kept = np.exp(-1 / rate_hz / memory_s) if memory_s else 0
        noise = lfilter([np.sqrt(1 - kept**2)], [1, -kept], random.normal(0, noise_deg, position.shape), axis=0)
        trials.append((position + noise, table))
    return trials


def kappa(first, second):
    chance = first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())
    return ((first == second).mean() - chance) / (1 - chance)


def oculet_labels(position, rate_hz):
    labels = classify_gaze(np.arange(len(position)) / rate_hz, *position.T)
    return np.select([labels == "fixation", labels == "saccade"], [FIXATION, SACCADE])


def peer_labels(detector, position, rate_hz, velocity="smooth", minimum_ms=100, **options):
    """A pymovements detector finds one class; the other class is whatever else was measured."""
    finds, rest = (SACCADE, FIXATION) if detector == "microsaccades" else (FIXATION, SACCADE)
    data = position
    if detector != "idt":
        data = pm.transforms.numpy.pos2vel(position, sampling_rate=rate_hz, method=velocity)
    # Time is given in samples, since idt refuses a minimum that is not a whole number of them.
    minimum = max(round(minimum_ms * rate_hz / 1000), 2 if detector == "idt" else 1)
    events = getattr(pm.events, detector)(data, timesteps=np.arange(len(data)), minimum_duration=minimum, **options)
    labels = np.where(np.isnan(position[:, 0]), 0, rest)
    for onset, offset in events.frame.select("onset", "offset").iter_rows():
        labels[int(onset) : int(offset) + 1] = finds
    return labels


def peers():
    """Each detector with its defaults, and with a grid of settings from which the best is picked afterwards."""
    speeds = ("smooth", "neighbors", "preceding")
    grids = {
        "ivt": [
            {"velocity": v, "velocity_threshold": t, "minimum_ms": m}
            for v, t, m in product(speeds, (10, 15, 20, 30, 45, 60, 80, 110, 150), (10, 50, 100))
        ],
        "idt": [{"dispersion_threshold": t, "minimum_ms": m} for t, m in product((0.5, 1, 2, 3, 4, 6, 8), (50, 100))],
        "ihmm": [{"velocity": v, "minimum_ms": m} for v, m in product(speeds[:2], (50, 100))],
        "microsaccades": [
            {"velocity": v, "threshold_factor": f, "minimum_ms": m}
            for v, f, m in product(speeds, (2, 3, 4, 6, 9, 12), (6, 12))
        ],
    }
    for name, grid in grids.items():
        default = {"minimum_ms": 6} if name == "microsaccades" else {}
        yield f"pymovements {name}, defaults", [partial(peer_labels, name, **default)]
        yield f"pymovements {name}, best setting", [partial(peer_labels, name, **options) for options in grid]


def agreement(labels, references, blinks):
    """Fixation and saccade kappa against each reference: on all samples, then without those coded as blinks."""
    return np.array(
        [
            [kappa(labels[rows] == code, reference[rows] == code) for reference in references]
            for rows, code in product((slice(None), ~blinks), (FIXATION, SACCADE))
        ]
    )


def measure(folder, rate_hz, noise_deg, memory_s, methods):
    """For each method, the kappas of its best setting, which is chosen anew for each of the four measures."""
    trials = load(folder, rate_hz, noise_deg, memory_s)
    coders = [np.concatenate([table[coder] for _, table in trials]) for coder in CODERS]
    blinks = (coders[0] == BLINK) | (coders[1] == BLINK)
    results = {"coder 1 against coder 2": agreement(coders[0], coders[1:], blinks)}
    for name, settings in methods:
        with warnings.catch_warnings(action="ignore"):
            labels = (np.concatenate([label(position, rate_hz) for position, _ in trials]) for label in settings)
            scores = np.array([agreement(found, coders, blinks) for found in labels])
        results[name] = scores[scores.mean(axis=2).argmax(axis=0), np.arange(4)]
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data
    for rate_hz, noise_deg, memory_s in CONDITIONS:
        print(f"\n{rate_hz} Hz, {noise_deg}° of added noise with a memory of {memory_s} s (coder 1 / coder 2)\n")
        print("| | Fixation | Saccade | Fixation, blinks left out | Saccade, blinks left out |\n|---|---|---|---|---|")
        for name, scores in measure(
            folder, rate_hz, noise_deg, memory_s, [("oculet", [oculet_labels]), *peers()]
        ).items():
            print(f"| {name} |", " | ".join(" / ".join(f"{k:.2f}" for k in row) for row in scores), "|", flush=True)


if __name__ == "__main__":
    main()
