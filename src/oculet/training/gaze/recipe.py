"""From raw material to a finished model: what `oculet train gaze` does."""

import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from oculet.runtime import Model
from oculet.synthetic.heads.material import Material
from oculet.synthetic.sockets.material import EyeRegions
from oculet.training.export import load_weights
from oculet.training.gaze.network import EyeNetwork
from oculet.training.gaze.pool import EYE_CROP, TRAINING_CROP, Pool, render_pool, render_socket_pool
from oculet.training.gaze.train import export_network, train_network
from oculet.training.loop import Schedule

_WEIGHT_DECAY = 0.1


@dataclass(frozen=True)
class Recipe:
    sittings: int
    steps: int
    learning_rate: float
    seed: int


def train_gaze(
    recipe: Recipe, material: Path, output: Path, *, start: Path | None = None, cache: Path | None = None
) -> None:
    """Render as many sittings of single eyes as of whole heads, train on both, and export.

    Until it is done, the work so far is kept in a folder beside `output`.
    """
    faces, regions = Material(material), EyeRegions(material)
    torch.manual_seed(recipe.seed)
    network, first = EyeNetwork(EYE_CROP), None if start is None else Model.load(start, "gaze")
    if first:
        load_weights(network, first)
    unfinished = output.with_name(f"{output.name}.unfinished")
    unfinished.mkdir(parents=True, exist_ok=True)
    pool = Pool.joined(
        [
            render_pool(faces, recipe.sittings, seed=recipe.seed, spec=TRAINING_CROP, cache=cache or unfinished),
            render_socket_pool(regions, recipe.sittings, seed=recipe.seed, cache=cache or unfinished),
        ]
    )
    schedule = Schedule(recipe.steps, recipe.learning_rate, _WEIGHT_DECAY, seed=recipe.seed)
    loss = train_network(network, pool, schedule, unfinished / "checkpoint.npz", rough=True)
    training = {**asdict(recipe), "loss": round(loss, 4), "start": first and first.details.get("training")}
    export_network(network, pool, output, training)
    shutil.rmtree(unfinished)
