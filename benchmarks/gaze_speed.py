"""CPU time of `GazeTracker.update`, frame to screen point, beside MediaPipe's face mesh alone.

    python benchmarks/gaze_speed.py DATA/measure [--peer-venv FOLDER] [--frames 300]

The peer is installed into its own environment on first use. Both take the same decoded frames on the same core, in
alternating bursts, so that a busy machine slows them alike.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import numpy as np

PEER = "mediapipe==0.10.21"  # later releases send telemetry
BURST_FRAMES = 30
PATTERNS = ("gaze/pursuit/*/video.mp4", "face-clips/*")


def serve_peer(frames_path: str) -> None:
    """Runs in the peer's environment: times one burst for each start frame that it reads."""
    import mediapipe

    frames = np.load(frames_path)
    with mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh:
        mesh.process(frames[0])
        print("ready", flush=True)
        for line in sys.stdin:
            start_s = time.process_time()
            found = sum(bool(mesh.process(image).multi_face_landmarks) for image in frames[int(line) :][:BURST_FRAMES])
            print(time.process_time() - start_s, found, flush=True)


def peer_python(folder: Path) -> Path:
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    if subprocess.run([python, "-c", "import mediapipe"], capture_output=True, check=False).returncode:
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True)
    return python


def compare(video: Path, python: Path, count: int) -> str:
    import oculet

    frames = list(itertools.islice(oculet.read_frames(video), count))
    tracker = oculet.GazeTracker(screen=oculet.Screen(1920, 1080, 344, 194))
    tracker.update(frames[0])
    own_ms, peer_ms, own_found, peer_found = [], 0.0, 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        np.save(stored := Path(scratch) / "frames.npy", [frame.image for frame in frames])
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([python, __file__, "--serve-peer", stored], text=True, **pipes) as peer:
            if peer.stdout.readline() != "ready\n":
                raise SystemExit(f"{PEER} did not start in {python}")
            for start in range(0, len(frames), BURST_FRAMES):
                print(start, file=peer.stdin, flush=True)
                spent_s, found = peer.stdout.readline().split()
                peer_ms, peer_found = peer_ms + 1000 * float(spent_s), peer_found + int(found)
                for frame in frames[start : start + BURST_FRAMES]:
                    start_s = time.process_time()
                    own_found += tracker.update(frame).status != "no_face"
                    own_ms.append(1000 * (time.process_time() - start_s))
    name = video.parent.name if video.stem == "video" else video.stem
    height_px, width_px = frames[0].image.shape[:2]
    return (
        f"| {name} | {width_px}x{height_px} | {np.mean(own_ms):.2f} | {np.percentile(own_ms, 99):.1f} "
        f"| {peer_ms / len(frames):.2f} | {peer_ms / sum(own_ms):.1f}x "
        f"| {own_found / len(frames):.0%}, {peer_found / len(frames):.0%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", type=Path, nargs="+", help="the measuring data's folder, or videos")
    parser.add_argument("--peer-venv", type=Path, default=Path(__file__).parents[1] / ".venv-mediapipe")
    parser.add_argument("--frames", type=int, default=300, help="frames to take from each video")
    options = parser.parse_args()
    videos = [
        video
        for source in options.sources
        for video in (
            [v for pattern in PATTERNS for v in sorted(source.glob(pattern))] if source.is_dir() else [source]
        )
    ]
    if not videos:
        parser.error(f"no video matches {' or '.join(PATTERNS)}")
    python = peer_python(options.peer_venv)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(
        "| Video | Size | oculet, ms | 99th percentile | MediaPipe mesh, ms | Ratio | Face found: oculet, MediaPipe |"
    )
    print("|---|---|---|---|---|---|---|")
    for video in videos:
        print(compare(video, python, options.frames), flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve-peer"]:
        serve_peer(sys.argv[2])
    else:
        main()
