"""Latency, CPU load and memory of the live server, with ten clients and a recording under way.

    python benchmarks/live_latency.py [--pupil] [--seconds 60]
    python benchmarks/live_latency.py [--pupil] --soak-frames 108000

Rendered frames stand in for a camera, so its exposure, transfer and decoding are not counted. Latency runs from
handing over the last frame that a sample needs until the last client, in another process, has received it. The clients
are one page that asks for a preview after every other sample, seven WebSocket streams and two Open Gaze connections.
"""

import argparse
import asyncio
import math
import multiprocessing
import re
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from websockets.asyncio.client import connect

import oculet
from oculet.live.library import Library
from oculet.live.server import LiveServer

FPS = 30
WARM_UP_FRAMES = 60
SCREEN = oculet.Screen(1920, 1080, 344, 194)
OPENGAZE_GROUPS = "COUNTER TIME TIME_TICK POG_FIX POG_LEFT POG_RIGHT POG_BEST PUPIL_LEFT PUPIL_RIGHT USER_DATA DATA"


def rendered_frames(pupil):
    if pupil:
        from oculet.synthetic.closeup.clips import demo_clip

        return [eye.image for eye in demo_clip()]
    from oculet.synthetic.heads.participant import SimulatedParticipant

    participant, rng, images = SimulatedParticipant(SCREEN), np.random.default_rng(0), []
    for index in range(120):
        sway = math.sin(2 * math.pi * index / 120)
        participant.move_head(15 * sway, yaw_deg=4 * sway)
        if index % 12 == 0:
            participant.look_at(*rng.uniform(0, (1920, 1080)))
        if index == 60:
            participant.blink()
        images.append(participant.frame(index / FPS).image)
    return images


async def run_clients(stream_url, opengaze_port, frames, page_only, pipe):
    received_s = np.full((1 if page_only else 10, frames), np.nan)

    async def read(row, messages, pattern):
        async for message in messages:
            if match := isinstance(message, type(pattern)) and re.search(pattern, message):
                received_s[row, int(match[1])] = time.perf_counter()
                if row == 0 and int(match[1]) % 2:
                    await messages.send('{"command": "preview"}')

    urls = [stream_url.replace("/stream", "/control"), *[stream_url] * (0 if page_only else 7)]
    sockets = [await connect(url, proxy=None) for url in urls]
    jobs = [read(row, socket, r'"frame":(\d+)') for row, socket in enumerate(sockets)]
    connections = [await asyncio.open_connection("127.0.0.1", opengaze_port) for _ in range(0 if page_only else 2)]
    for row, (reader, writer) in enumerate(connections, start=8):
        writer.writelines(f'<SET ID="ENABLE_SEND_{name}" STATE="1" />\r\n'.encode() for name in OPENGAZE_GROUPS.split())
        jobs.append(read(row, reader, rb'CNT="(\d+)"'))
    pipe.send("connected")
    await asyncio.gather(*jobs, return_exceptions=True)
    pipe.send(received_s)


def clients_main(*arguments):
    asyncio.run(run_clients(*arguments))


def measure(pupil, frames, paced, page_only):
    images = rendered_frames(pupil)
    handed_s, memory_mb = np.full(frames, np.nan), []
    process, credit, clocks = psutil.Process(), threading.Semaphore(8), []

    def camera():
        start_s = time.perf_counter()
        for index in range(frames):
            if paced:
                time.sleep(max(start_s + index / FPS - time.perf_counter(), 0))
            else:
                credit.acquire(timeout=1)
            if index in (WARM_UP_FRAMES, frames - 1):
                clocks.append((time.perf_counter(), time.process_time()))
            if (index + 1) % (frames // 6) == 0:
                memory_mb.append(process.memory_info().rss / 1e6)
            handed_s[index] = time.perf_counter()
            yield images[index % len(images)]

    options = {} if pupil else {"calibration": oculet.Calibration.uncalibrated(SCREEN)}
    tracker = oculet.LiveTracker(camera(), pupil=pupil, **options)
    tracker.subscribe(lambda _: credit.release())
    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        with LiveServer(tracker, Library(folder), port=0, opengaze_port=0) as server:
            clients = context.Process(
                target=clients_main,
                args=(server.stream_url, server.opengaze_port, frames, page_only, far_end),
                daemon=True,
            )
            clients.start()
            pipe.recv()
            with tracker.start(record=Path(folder) / "run.csv"):
                while tracker.running:
                    time.sleep(0.5)
        received_s = pipe.recv()
    delay_frames = oculet.PupilTracker().delay_frames if pupil else 0
    counted = np.arange(WARM_UP_FRAMES, frames - delay_frames)
    latency_ms = 1000 * (received_s[:, counted].max(axis=0) - handed_s[counted + delay_frames])
    wall_s, cpu_s = np.subtract(*clocks[::-1])
    return latency_ms, cpu_s / wall_s, memory_mb


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pupil", action="store_true")
    parser.add_argument("--page-only", action="store_true", help="one client, the page, in place of ten")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--soak-frames", type=int, help="measure only memory, over this many frames at full speed")
    arguments = parser.parse_args()
    frames = arguments.soak_frames or WARM_UP_FRAMES + round(arguments.seconds * FPS)
    latency_ms, load, memory_mb = measure(arguments.pupil, frames, not arguments.soak_frames, arguments.page_only)
    print(f"{len(latency_ms)} samples, of which {np.isnan(latency_ms).sum()} missed a client")
    if not arguments.soak_frames:
        median, p99, worst = np.nanpercentile(latency_ms, (50, 99, 100))
        print(f"latency: median {median:.2f} ms, 99th percentile {p99:.2f} ms, worst {worst:.2f} ms")
        print(f"CPU: {load:.1%} of one core at {FPS} frames a second")
    print("memory in MB after each sixth of the run, rendered frames included:", *(f"{mb:.1f}" for mb in memory_mb))


if __name__ == "__main__":
    main()
