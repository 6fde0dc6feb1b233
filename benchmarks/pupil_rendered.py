"""Accuracy against exact truth, on rendered eyes that no network was trained on.

    python benchmarks/pupil_rendered.py [--eyes 40] [--compare MODEL...] [--only bias|covered|motion|masks]

`--compare` adds other models to the blink and saccade table, such as one from `oculet train pupil --frames 1`.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from oculet import Frame, PupilTracker
from oculet.geometry.ellipse import Ellipse
from oculet.pupil.draw import full_mask
from oculet.synthetic.closeup.anatomy import EyeState
from oculet.synthetic.closeup.canvas import View
from oculet.synthetic.closeup.clips import HUMAN, closure_for, film, random_clip
from oculet.synthetic.closeup.motion import Behaviour, Blink, Saccade
from oculet.synthetic.closeup.scene import Scene
from oculet.synthetic.closeup.sensor import Sensor

DILATION = 0.4


def scene_for(seed, diameter_px=40, contrast=0.75, wide=1.0):
    """An eye with its own textures, lashes and lights, in a view a little wider than it."""
    eye = replace(HUMAN, pupil_shade=HUMAN.iris_shade * (1 - contrast), upper_lid=0.44 * wide, lower_lid=0.36 * wide)
    scale = diameter_px / (2 * DILATION * eye.iris_radius)
    width_px, height_px = round(2.1 * scale), round(1.3 * scale)
    view = View(width_px, height_px, width_px / 2 + seed % 7 / 7, height_px / 2, scale)
    return Scene(np.random.default_rng([99, seed]), eye, view, Sensor(blur_px=max(0.6, diameter_px / 60)))


def tracked(tracker, clip):
    tracker.reset()
    return list(tracker.track(Frame(frame.image, frame.time_s, index) for index, frame in enumerate(clip)))


def diameter_error(sample, frame):
    return 100 * (sample.major_px / frame.pupil.major_px - 1)


def overlap(sample, frame):
    return frame.pupil.iou(Ellipse(*sample[4:9])) if sample.status == "ok" else 0.0


def summary(errors):
    errors = np.array(errors)
    found = errors[np.isfinite(errors)]
    return f"{len(found) / len(errors):.0%} | {found.mean():+.2f} | {np.median(found):+.2f} | {abs(found).mean():.2f}"


def bias(count):
    print("\n| Condition | Reported | Diameter error, %: mean | Median | Mean absolute |\n|---|---|---|---|---|")
    conditions = [(f"{size} px", {"diameter_px": size}, 0) for size in (12, 20, 40, 80, 160)]
    conditions += [(f"contrast {contrast:.0%}", {"contrast": contrast}, 0) for contrast in (0.2, 0.4, 0.9)]
    conditions += [(f"seen at {angle}°", {"wide": 1.3}, angle) for angle in (20, 35, 50)]
    tracker = PupilTracker()
    for name, options, angle_deg in conditions:
        errors = []
        for seed in range(count):
            rest = EyeState(np.radians(angle_deg) * (-1) ** seed, 0, DILATION)
            clip = list(film(scene_for(seed, **options), Behaviour(rest), 1, 60))
            errors.append(diameter_error(tracked(tracker, clip)[0], clip[0]))
        print(f"| {name} | {summary(errors)} |", flush=True)


def covered(count):
    print(
        "\n| Covered by the lid | Reported | Diameter error, %: mean | Median | Mean absolute |\n|---|---|---|---|---|"
    )
    tracker = PupilTracker()
    for name, share in (("a fifth", 0.8), ("a third", 2 / 3), ("half", 0.5)):
        lowered, always = [], []
        for seed in range(count):
            scene, rest = scene_for(seed), EyeState(0.1 * (seed % 5 - 2), 0, DILATION)
            closures = np.array([0, 0, 0.3, 0.7, 1, 1, 1, 1, 1]) * closure_for(scene, rest, share)
            clip = [scene.render(Behaviour(rest._replace(closure=closure)), 0, 60) for closure in closures.tolist()]
            lowered.append(diameter_error(tracked(tracker, clip)[-3], clip[-3]))
            always.append(diameter_error(tracked(tracker, clip[-5:])[-3], clip[-3]))
        print(f"| {name}, after the lid comes down | {summary(lowered)} |")
        print(f"| {name}, from the first frame | {summary(always)} |", flush=True)


def motion(count, models):
    """Frames around a blink with 35 to 75% of the pupil visible, and the frames of a 15° saccade."""
    print("\n| fps | Model | Half-covered frames | Their IoU | Diameter error, % | Saccade error, px | Lag, frames |")
    print("|---|---|---|---|---|---|---|")
    trackers = {"shipped": PupilTracker(), **{path.stem: PupilTracker(model=path) for path in models}}
    for fps in (15, 30, 120, 500):
        blinks, saccades = [], []
        for seed in range(count):
            scene, rest, phase_s = (
                scene_for(seed, 30, 0.3 + 0.06 * (seed % 10)),
                EyeState(-0.1, 0, 0.5),
                seed / count / fps,
            )
            duration_s = 0.35 if fps < 100 else 0.25 if fps < 300 else 0.12
            blink = Behaviour(rest, blinks=(Blink(2 / fps + phase_s, duration_s),))
            blinks.append(list(film(scene, blink, round(duration_s * fps) + 4, fps)))
            saccade = Behaviour(rest, saccades=(Saccade(2 / fps + phase_s, np.radians(15), 0),))
            saccades.append(list(film(scene, saccade, round(0.055 * fps) + 5, fps)))
        for name, tracker in trackers.items():
            pairs = [pair for clip in blinks for pair in zip(tracked(tracker, clip), clip, strict=True)]
            half = [pair for pair in pairs if 0.35 < pair[1].visible_share < 0.75]
            size = np.nanmean([abs(diameter_error(*pair)) for pair in half])
            truth = np.array([[frame.pupil.x_px for frame in clip] for clip in saccades])
            errors = np.array([[sample.x_px for sample in tracked(tracker, clip)] for clip in saccades]) - truth
            speeds = np.gradient(truth, axis=1)
            moving = (speeds > 0.1) & np.isfinite(errors)
            lag = -(errors * speeds)[moving].sum() / (speeds**2)[moving].sum()
            blink_cells = f"{len(half)} | {np.mean([overlap(*pair) for pair in half]):.3f} | {size:.2f}"
            print(f"| {fps} | {name} | {blink_cells} | {abs(errors[moving]).mean():.2f} | {lag:+.3f} |", flush=True)


def masks(count):
    print("\n| Closing, px | Median, px | Mask IoU | Area error, %: mean | Mean absolute |\n|---|---|---|---|---|")
    random = np.random.default_rng(99)
    clips = [random_clip(random, 192, 144, 12, 15, "rodent" if seed % 3 == 2 else "human") for seed in range(count)]
    for closing_px, median_px in ((0, 0), (1, 0), (3, 0), (0, 1), (1, 1), (1, 2), (1, 3)):
        tracker, overlaps, errors = PupilTracker(closing_px=closing_px, median_px=median_px, masks=True), [], []
        for clip in clips:
            for sample, frame in zip(tracked(tracker, clip), clip, strict=True):
                if overlap(sample, frame) > 0.7 and frame.visible_share > 0.3:
                    found, truth = full_mask(sample, frame.mask.shape) > 0, frame.mask > 127
                    overlaps.append((found & truth).sum() / (found | truth).sum())
                    errors.append(100 * (sample.area_px2 / frame.area_px2 - 1))
        cells = f"{np.mean(overlaps):.4f} | {np.mean(errors):+.2f} | {np.mean(np.abs(errors)):.2f}"
        print(f"| {closing_px} | {median_px} | {cells} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--eyes", type=int, default=40, help="how many eyes to render for each row")
    parser.add_argument("--compare", type=Path, nargs="*", default=[])
    parser.add_argument("--only", nargs="*", default=["bias", "covered", "motion", "masks"])
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    tables = {
        "bias": bias,
        "covered": covered,
        "motion": lambda count: motion(count, arguments.compare),
        "masks": masks,
    }
    for name in arguments.only:
        tables[name](arguments.eyes)


if __name__ == "__main__":
    main()
