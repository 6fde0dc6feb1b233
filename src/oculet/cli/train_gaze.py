"""`oculet train gaze`."""

from pathlib import Path
from typing import Annotated

import typer

from oculet.cli.options import Overwrite
from oculet.errors import OculetError
from oculet.files import check_output


def command(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The model to write.")] = Path(
        "gaze.onnx"
    ),
    material: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder that holds london-faces/ and ict-facekit.npz.")
    ] = None,
    sittings: Annotated[
        int, typer.Option(min=1, max=100_000, help="People to render, 8 frames each; 1,000 take 0.5 GB of memory.")
    ] = 10_000,
    steps: Annotated[int, typer.Option(min=1, help="Batches of 128 eyes.")] = 18_000,
    learning_rate: Annotated[float, typer.Option(min=0, help="The highest learning rate.")] = 4e-3,
    start: Annotated[Path | None, typer.Option(metavar="FILE", help="Start from this model's weights.")] = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the rendered crops here, and reuse them.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same people and batches.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train the eye network on rendered heads. Use the result with `oculet gaze --model FILE`.

    The defaults take about 40 minutes on one core. Run an interrupted command again to carry on.
    """
    if material is None:
        raise OculetError("heads are rendered from portraits: give --material DIR (see docs/gaze-model.md)")
    from oculet.runtime import manifest_path
    from oculet.training.gaze.recipe import Recipe, train_gaze

    for path in (output, manifest_path(output)):
        check_output(path, (start,), overwrite=overwrite)
    train_gaze(Recipe(sittings, steps, learning_rate, seed), material, output, start=start, cache=cache)
    print(f"Wrote {output}")
