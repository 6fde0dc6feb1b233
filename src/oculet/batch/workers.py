"""Running tasks side by side. A failed task is an outcome like any other, so the rest go on."""

import multiprocessing
import os
import signal
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

import cv2

from oculet.batch.plan import Task
from oculet.errors import OculetError
from oculet.tracking.run import DecodeIn
from oculet.tracking.to_file import Outcome, track_to_file

_CONNECT_TIMEOUT_S = 10


def run_task(task: Task, decode_in: DecodeIn = "place") -> Outcome:
    job, output = task
    cv2.setNumThreads(1)
    try:
        return track_to_file(job, output, decode_in=decode_in)
    except OculetError as error:
        return _failure(task, str(error))
    except Exception as error:  # one file's surprise must not end a night's batch
        return _failure(task, f"unexpected {error!r}")


def _failure(task: Task, reason: str) -> Outcome:
    job, output = task
    return Outcome(output, error=reason if str(job.source) in reason else f"{job.source}: {reason}")


def _size_bytes(task: Task) -> int:
    source = Path(str(task[0].source))
    return source.stat().st_size if source.is_file() else 0


def usable_cores() -> int:
    """A cluster may grant a job fewer cores than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(tasks: Sequence[Task], workers: int) -> Generator[Outcome, None, None]:
    if workers == 1 or len(tasks) == 1:
        yield from (run_task(task, "place" if workers == 1 else "process") for task in tasks)
        return
    # Largest first, so that no core is left alone with a long file at the end.
    waiting = sorted(tasks, key=_size_bytes)
    running: dict[Future[Outcome], tuple[Task, ProcessPoolExecutor]] = {}
    others = set(multiprocessing.active_children())

    def start(pool: ProcessPoolExecutor | None) -> None:
        # A pool of one for each core, so that a crash costs only the file that caused it.
        pool = pool or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN)
        )
        try:
            running[pool.submit(run_task, waiting[-1])] = waiting[-1], pool
        except BrokenProcessPool:
            return start(None)
        waiting.pop()
        return None

    try:
        for _ in range(min(workers, len(tasks))):
            start(None)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task, pool = running.pop(future)
                crashed = isinstance(future.exception(), BrokenProcessPool)
                if waiting:
                    start(None if crashed else pool)
                else:
                    pool.shutdown(wait=False)
                yield _failure(task, "its worker crashed or ran out of memory") if crashed else future.result()
    finally:
        if running:
            # Safe at any moment: each worker's rows so far are in its partial file.
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()


def run_on_cluster(tasks: Sequence[Task], scheduler: str) -> Generator[Outcome, None, None]:
    """Workers need the same oculet, and the same paths to the sources and outputs. Dask reruns a lost worker's task."""
    from distributed import Client, as_completed

    try:
        client = Client(scheduler, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OculetError(f"cannot reach the Dask scheduler at {scheduler}") from error
    with client:
        # Wrapped, or Dask would take a tuple for a part of its graph.
        futures = {client.submit(partial(run_task, task), pure=False): task for task in tasks}
        for future in as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:  # Dask raises whatever ended the task, after its retries
                yield _failure(futures[future], f"the cluster gave up on it: {error}")
