"""CPU time of `PupilTracker.track`, decoded frames to samples, blinks included, beside PuReST.

    python benchmarks/pupil_speed.py DATA/measure [--peer-venv FOLDER] [--frames 4000]

Both take the same frames in alternating bursts, so that a busy machine slows them alike.
"""

import argparse
import itertools
import time
from pathlib import Path

import numpy as np
from pupil_peers import DEFAULT_VENV, Peer, peer_python

import oculet

VIDEOS = ("pupil/pupilcore/video.avi", "pupil/teyed/video.mp4", "eye-clips/human-640x480.mp4")
BURST_FRAMES = 100


def compare(name: str, frames: list[oculet.Frame], python: Path) -> str:
    samples = oculet.PupilTracker().track(frames)
    own_s = peer_s = own_found = peer_found = 0
    with Peer(python, "PuReST", [frame.image for frame in frames]) as peer:
        for start in range(0, len(frames), BURST_FRAMES):
            spent_s, results = peer.detect(start, start + BURST_FRAMES)
            peer_s, peer_found = peer_s + spent_s, peer_found + sum(result is not None for result in results)
            start_s = time.process_time()
            own_found += sum(sample.status == "ok" for sample in itertools.islice(samples, BURST_FRAMES))
            own_s += time.process_time() - start_s
    height, width = frames[0].image.shape
    own_ms, peer_ms = 1000 * own_s / len(frames), 1000 * peer_s / len(frames)
    found = f"{own_found / len(frames):.0%}, {peer_found / len(frames):.0%}"
    return f"| {name} | {width}x{height} | {own_ms:.2f} | {peer_ms:.2f} | {peer_ms / own_ms:.1f}x | {found} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer-venv", type=Path, default=DEFAULT_VENV)
    parser.add_argument("--frames", type=int, default=4000)
    arguments = parser.parse_args()
    python = peer_python(arguments.peer_venv)
    print("| Video | Size | oculet, ms | PuReST, ms | Ratio | Frames with a pupil: oculet, PuReST |")
    print("|---|---|---|---|---|---|")
    for video in map(Path, VIDEOS):
        with oculet.read_frames(arguments.data / video, grey=True) as source:
            frames = list(itertools.islice(source, arguments.frames))
        print(compare(video.parent.name if video.stem == "video" else video.stem, frames, python), flush=True)
    random = np.random.default_rng(0)
    noise = [oculet.Frame(random.normal(60, 4, (480, 640)).astype(np.uint8)) for _ in range(20)]
    print(compare("no eye", noise * (min(arguments.frames, 1000) // 20 + 1), python))


if __name__ == "__main__":
    main()
