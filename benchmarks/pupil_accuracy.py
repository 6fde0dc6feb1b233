"""Accuracy on real labelled eyes, beside other detectors, with everyone's default settings.

    python benchmarks/pupil_accuracy.py DATA/measure/pupil [--peer-venv FOLDER] [--no-peers]

Each folder in DATA/measure/pupil is one set, laid out as for `oculet evaluate pupil`.
"""

import argparse
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from pupil_peers import DEFAULT_VENV, THRESHOLDS, Peer, peer_python

import oculet
from oculet.samples.pupil import PupilSample
from oculet.training.datasets.pupil import read_pupil_sets
from oculet.training.evaluation.pupil import compare, score

MEASURES = ("iou", "within_5px", "false_pupils", "visibility_accuracy")
CONFIDENCE_EDGES = (0, 0.7, 0.85, 0.9, 0.95, 1.0)


def peer_samples(python: Path, name: str, frames: list[oculet.Frame], stills: bool) -> list[PupilSample]:
    with Peer(python, name, [frame.image for frame in frames], stills) as peer:
        _, results = peer.detect(0, len(frames))
    return [
        PupilSample(frame.index, frame.time_s, *(("ok", found[5], *found[:5]) if found else ("no_pupil", 0.0)))
        for frame, found in zip(frames, results, strict=True)
    ]


def diameter_noise_px(methods: dict[str, list[PupilSample]]) -> dict[str, tuple[float, float]]:
    """The median and the RMS change of the major axis between frames, where oculet and PuRe both report a pupil."""
    steps = {name: np.abs(np.diff([each.major_px for each in samples])) for name, samples in methods.items()}
    shared = np.isfinite(steps["oculet"] + steps.get("PuRe", 0))
    return {name: (np.nanmedian(each[shared]), np.nanmean(each[shared] ** 2) ** 0.5) for name, each in steps.items()}


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-venv", type=Path, default=DEFAULT_VENV)
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    peers = () if arguments.no_peers else tuple(THRESHOLDS)
    python = peer_python(arguments.peer_venv) if peers else None
    cv2.setNumThreads(1)
    row("Set", "Measure", "oculet", *peers)
    row(*["---"] * (3 + len(peers)))
    reported = []
    for folder in sorted(path for path in arguments.data.iterdir() if path.is_dir()):
        (labelled,) = read_pupil_sets(folder)
        frames, labels = zip(*labelled.read(all_between=not labelled.stills), strict=True)
        methods = {"oculet": list(oculet.PupilTracker(stills=labelled.stills).track(frames))}
        methods |= {name: peer_samples(python, name, frames, labelled.stills) for name in peers}
        outcomes = [
            [compare(sample, label) for sample, label in zip(samples, labels, strict=True) if label]
            for samples in methods.values()
        ]
        scores = [score(each) for each in outcomes]
        for measure in (measure for measure in MEASURES if measure in scores[0]):
            row(folder.name, measure, *(each[measure] for each in scores))
        if not labelled.stills:
            noise = np.array(list(diameter_noise_px(methods).values()))
            row(folder.name, "diameter step, median px", *noise[:, 0])
            row(folder.name, "diameter step, RMS px", *noise[:, 1])
        reported += [(each.confidence, each.iou if each.visible else 0) for each in outcomes[0] if each.reported]
    confidence, iou = np.array(reported).T
    print("\n| Confidence | Frames | Mean IoU, with 0 for a false pupil |\n|---|---|---|")
    for low, high in pairwise(CONFIDENCE_EDGES):
        if (inside := (low < confidence) & (confidence <= high) & np.isfinite(iou)).any():
            row(f"{low} to {high}", inside.sum(), iou[inside].mean())


if __name__ == "__main__":
    main()
