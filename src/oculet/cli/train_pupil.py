"""`oculet train pupil`."""

from pathlib import Path
from typing import Annotated

import typer

from oculet.cli.options import Overwrite
from oculet.cli.own_data import HoldOut, Subjects, given, refuse_given
from oculet.errors import OculetError
from oculet.files import check_output


def command(
    context: typer.Context,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The model to write; its other parts go beside it.")
    ] = Path("pupil.onnx"),
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Fine-tune on labelled frames, laid out as for `oculet evaluate`."),
    ] = None,
    subjects: Subjects = None,
    hold_out: HoldOut = 0.2,
    material: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder that holds london-faces, for real pictures with no eye. Optional."),
    ] = None,
    examples: Annotated[
        int, typer.Option(min=10, max=1_000_000, help="Eyes to render; 1,000 take 25 MB of memory.")
    ] = 150_000,
    steps: Annotated[int, typer.Option(min=1, help="Batches of 32 for the segmenter.")] = 38_000,
    locator_steps: Annotated[int, typer.Option(min=0, help="Batches for the locator; 0 keeps oculet's.")] = 34_000,
    frames: Annotated[int, typer.Option(metavar="1|5", help="Frames that the segmenter sees at once.")] = 5,
    start: Annotated[Path | None, typer.Option(metavar="FILE", help="Start from this model's weights.")] = None,
    learning_rate: Annotated[float, typer.Option(min=0, help="The highest learning rate.")] = 6e-3,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same eyes and batches.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train the pupil networks on rendered eyes, or fine-tune them on your own. Use them with `--model FILE`.

    With --data, about 30 labelled frames are enough; it takes a minute or two, with 800 steps at a rate of 0.003.

    Without it the defaults take about an hour on one core. Run an interrupted command again to carry on.
    """
    if frames not in (1, 5):
        raise OculetError(f"--frames is 1 or 5, not {frames}")
    from oculet.runtime import manifest_path
    from oculet.training.pupil.recipe import Recipe, edge_path, locator_path, train_pupil

    for path in (output, locator_path(output), edge_path(output)):
        check_output(path, (start, start and locator_path(start), start and edge_path(start)), overwrite=overwrite)
        check_output(manifest_path(path), overwrite=overwrite)
    if data:
        refuse_given(context, "material examples locator_steps frames", "does not go with --data")
        from oculet.training.datasets.pupil import read_pupil_sets
        from oculet.training.datasets.splits import choose
        from oculet.training.finetune.own_data import fine_tune_pupil
        from oculet.training.finetune.pupil import LEARNING_RATE, STEPS
        from oculet.training.loop import Schedule

        rate = learning_rate if given(context, "learning_rate") else LEARNING_RATE
        schedule = Schedule(steps if given(context, "steps") else STEPS, rate, seed=seed)
        sets = choose(read_pupil_sets(data), subjects)
        print(f"{fine_tune_pupil(sets, output, schedule, held_share=hold_out, start=start)}\nWrote {output}")
        return
    refuse_given(context, "subjects hold_out", "needs --data")
    train_pupil(
        Recipe(examples, steps, locator_steps, frames, learning_rate, seed), output, material=material, start=start
    )
    print(f"Wrote {output}")
