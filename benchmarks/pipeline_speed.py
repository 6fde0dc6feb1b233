"""Start-up, whole files, overlays, masks, batches and memory, each beside what bounds it. Needs two idle cores.

python benchmarks/pipeline_speed.py [startup cores files pictures batch memory]
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import footage
from study_speed import timed

import oculet
from oculet import Frame, read_frames
from oculet.images import to_rgb
from oculet.pupil.draw import full_mask
from oculet.tracking.encoding import video_encoder
from oculet.tracking.kinds import make_tracker

REPEATS = 3


def best_s(work, repeats=REPEATS):
    times_s = []
    for _ in range(repeats):
        start_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - start_s)
    return min(times_s)


def drain(items):
    deque(items, maxlen=0)


def command_s(kind, source, folder, *options, repeats=REPEATS):
    arguments = [kind, source, "-o", folder / "out.csv", "--overwrite", *options]
    return best_s(lambda: timed(arguments), repeats)


def startup(folder):
    print("| Start-up | s |\n|---|---|")
    print(f"| `import oculet` | {best_s(lambda: subprocess.check_call([sys.executable, '-c', 'import oculet'])):.2f} |")
    for kind in ("pupil", "gaze"):
        source = footage.video(folder / kind, footage.pictures(kind, 640)[:3], 3)
        print(f"| `oculet {kind}` on three frames, start to exit | {command_s(kind, source, folder):.2f} |")


def tracking_s(kind, images, count):
    frames = [Frame(image, i / footage.FPS, i) for i, image in enumerate(islice(cycle(images), count))]
    return best_s(lambda: drain(make_tracker(kind, {}).track(frames)), 1)


def cores(folder):
    """Virtual cores often share one real core, which bounds everything that runs side by side."""
    track = partial(tracking_s, "pupil", footage.pictures("pupil", 384))
    with ProcessPoolExecutor(2) as pool:
        times_s = [[max(pool.map(track, [30_000] * n)) for n in (1, 2)] for _ in range(REPEATS)]
    ratios = sorted(both_s / one_s for one_s, both_s in times_s)
    print(f"Two unrelated trackers at once take {', '.join(f'{r:.2f}x' for r in ratios)} as long as one alone.")


def files(folder):
    print("| File | Frames | Decoding (ms a frame) | Tracking | Whole command | Over the slower |\n" + "|---" * 6 + "|")
    cases = [("pupil", 192, "MJPEG", 108_000), ("pupil", 384, "H.264", 108_000), ("pupil", 640, "H.264", 54_000)]
    for kind, width_px, codec, count in [*cases, ("gaze", 640, "H.264", 18_000)]:
        images = footage.pictures(kind, width_px)
        source = footage.video(folder / kind, images, count, codec)
        decoding_s = best_s(lambda: drain(read_frames(source, grey=kind == "pupil")), 1)  # noqa: B023
        decoded = [frame.image for frame in islice(read_frames(source, grey=kind == "pupil"), len(images))]
        alone_s = tracking_s(kind, decoded, count)
        whole_s = command_s(kind, source, folder, repeats=1)
        cells = " | ".join(f"{1000 * each_s / count:.3f}" for each_s in (decoding_s, alone_s, whole_s))
        print(f"| {kind}, {width_px} px {codec} | {count} | {cells} | {whole_s / max(decoding_s, alone_s):.2f}x |")


def pictures(folder):
    print("| 640 px, ms a frame | Added to the run | Encoding alone | Ratio |\n|---|---|---|---|")
    count = 540

    def row(name, kind, source, encode, **options):
        track = getattr(oculet, f"track_{kind}")
        added_s = best_s(lambda: track(source, overwrite=True, **options)) - best_s(lambda: track(source))
        alone_s = best_s(encode)
        print(f"| {name} | {1000 * added_s / count:.2f} | {1000 * alone_s / count:.2f} | {added_s / alone_s:.2f}x |")

    def encode_video():
        with video_encoder(folder / "alone.mp4") as encoder:
            for frame in frames:
                encoder.add(to_rgb(frame.image), frame.time_s)

    def encode_masks():
        for index, mask in enumerate(masks):
            cv2.imwrite(folder / f"{index}.png", mask)

    for kind in ("gaze", "pupil"):
        source = footage.video(folder / kind, footage.pictures(kind, 640), count)
        frames = list(read_frames(source))
        row(f"{kind} overlay", kind, source, encode_video, overlay=folder / "overlay.mp4")
    masks = [full_mask(sample, (480, 640)) for sample in oculet.PupilTracker(masks=True).track(frames)]
    row("masks", "pupil", source, encode_masks, masks=folder / "masks")


def batch(folder):
    source = footage.video(folder / "eye", footage.pictures("pupil", 384), 3000)
    (folder / "study").mkdir()
    for number in range(32):
        shutil.copyfile(source, folder / "study" / f"{number}.mp4")
    one_s, two_s = (timed(["pupil", folder / "study", "-o", folder / n, "--workers", n])[0] for n in "12")
    print("| Batch | One core (s) | Two cores (s) | Gain |\n|---|---|---|---|")
    print(f"| 32 files of 3,000 frames | {one_s:.1f} | {two_s:.1f} | {one_s / two_s:.2f}x |")


def memory(folder):
    print("| Peak memory at 30 fps (MB) | 1 minute | 1 hour |\n|---|---|---|")
    # Through a small parent, since a child's peak starts from its parent's.
    measure = "import resource, subprocess, sys; subprocess.check_output(sys.argv[1:]); "
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    for kind, width_px in (("pupil", 384), ("gaze", 640)):
        images, peaks_mb = footage.pictures(kind, width_px), []
        for minutes in (1, 60):
            source = footage.video(folder / kind, images, minutes * 60 * footage.FPS)
            command = [sys.executable, "-m", "oculet", kind, source, "-o", folder / "out.csv", "--overwrite"]
            peaks_mb.append(subprocess.check_output([sys.executable, "-c", measure, *command], text=True).strip())
        print(f"| `oculet {kind}`, {width_px} px | {' | '.join(peaks_mb)} |")


PARTS = {part.__name__: part for part in (startup, cores, files, pictures, batch, memory)}


def main(names):
    for name in names or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](Path(scratch))
        print(flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
