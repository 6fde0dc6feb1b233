"""Naming checkpoints so that a run never carries on from another run's."""

import hashlib
from pathlib import Path
from typing import Any

from numpy.typing import NDArray


def checkpoint_for(model: Path, labels: NDArray[Any], start: str) -> Path:
    """Beside the model, and named for the data and the weights that it starts from."""
    return model.with_name(f"{model.name}.{hashlib.sha256(labels.tobytes() + start.encode()).hexdigest()[:10]}.npz")
