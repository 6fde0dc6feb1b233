"""Muon (Jordan et al. 2024): momentum made orthogonal. Small networks learn more per step with it than with AdamW.

torch's own takes no convolutions and works in bfloat16, which most CPUs lack.
"""

from collections.abc import Iterable
from typing import Any

import torch

_MOMENTUM, _SQUARES_MOMENTUM = 0.93, 0.99
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 4
_SMALLEST_SIDE = 8


class Muon(torch.optim.Optimizer):
    """Weight matrices get orthogonal steps, scaled to the size of Adam's; biases and thin matrices get Adam's own."""

    def __init__(self, parameters: Iterable[torch.nn.Parameter], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            state, gradient = self.state[weights], weights.grad
            if not state:
                state.update(momentum=torch.zeros_like(weights), squares=gradient.square())
            change = gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
            if min(len(weights), weights[0].numel()) >= _SMALLEST_SIDE:
                matrix = _orthogonal(change.flatten(1))
                change = matrix.reshape(weights.shape) * (0.2 * max(matrix.shape) ** 0.5)
                weights.mul_(1 - group["lr"] * group["weight_decay"])
            else:
                change /= state["squares"].lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM).sqrt() + 1e-8
            weights.sub_(change, alpha=group["lr"])


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with its singular values moved close to 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
