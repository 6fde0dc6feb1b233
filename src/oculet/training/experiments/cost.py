"""What a network costs to run."""

import time
from collections.abc import Callable

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

_LEAST_TIME_S, _LEAST_RUNS = 0.3, 3


def count_flops(network: torch.nn.Module, *inputs: torch.Tensor) -> int:
    """Of the convolutions and dense layers, with a multiply and an add as two."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network.eval()(*inputs)
    return int(counter.get_total_flops())


def cpu_time_ms(work: Callable[[], object]) -> float:
    """The mean, as some clocks tick less often than a small network runs. The first run is not counted."""
    work()
    times_s: list[float] = []
    while len(times_s) < _LEAST_RUNS or sum(times_s) < _LEAST_TIME_S:
        started_s = time.process_time()
        work()
        times_s.append(time.process_time() - started_s)
    return significant(1000 * float(np.mean(times_s)))


def significant(value: float) -> float:
    return float(f"{value:.3g}")
