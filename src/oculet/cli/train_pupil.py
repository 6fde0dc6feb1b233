"""`oculet train pupil`."""

from pathlib import Path
from typing import Annotated

import typer

from oculet.cli.options import Overwrite
from oculet.errors import OculetError
from oculet.files import check_output


def command(
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The model to write; its locator goes beside it.")
    ] = Path("pupil.onnx"),
    material: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder that holds london-faces, for real pictures with no eye. Optional."),
    ] = None,
    examples: Annotated[
        int, typer.Option(min=10, max=1_000_000, help="Eyes to render; 1,000 take 20 MB of memory.")
    ] = 150_000,
    steps: Annotated[int, typer.Option(min=1, help="Batches of 32 for the segmenter.")] = 60_000,
    locator_steps: Annotated[int, typer.Option(min=0, help="Batches for the locator; 0 keeps oculet's.")] = 30_000,
    frames: Annotated[int, typer.Option(metavar="1|5", help="Frames that the segmenter sees at once.")] = 5,
    start: Annotated[Path | None, typer.Option(metavar="FILE", help="Start from this model's weights.")] = None,
    learning_rate: Annotated[float, typer.Option(min=0, help="The highest learning rate.")] = 6e-3,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same eyes and batches.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train the pupil locator and segmenter on rendered eyes. Use the result with `oculet pupil --model FILE`.

    The defaults take about an hour on one core. Run an interrupted command again to carry on.
    """
    if frames not in (1, 5):
        raise OculetError(f"--frames is 1 or 5, not {frames}")
    from oculet.runtime import manifest_path
    from oculet.training.pupil.recipe import Recipe, locator_path, train_pupil

    for path in (output, locator_path(output)):
        check_output(path, (start, start and locator_path(start)), overwrite=overwrite)
        check_output(manifest_path(path), overwrite=overwrite)
    train_pupil(
        Recipe(examples, steps, locator_steps, frames, learning_rate, seed), output, material=material, start=start
    )
    print(f"Wrote {output}")
