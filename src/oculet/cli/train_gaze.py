"""`oculet train gaze`."""

from pathlib import Path
from typing import Annotated

import typer

from oculet.cli.options import CameraFile, FovDeg, Mirrored, Overwrite, ScreenMm, ScreenPx, parse_screen
from oculet.cli.own_data import HoldOut, Subjects, Weights, given, refuse_given
from oculet.errors import OculetError
from oculet.files import check_output


def command(
    context: typer.Context,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The model to write.")] = Path(
        "gaze.onnx"
    ),
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Learn from labelled gaze, laid out as for `oculet evaluate`.")
    ] = None,
    subjects: Subjects = None,
    hold_out: HoldOut = 0.2,
    screen: ScreenPx = None,
    screen_mm: ScreenMm = None,
    camera: CameraFile = None,
    fov: FovDeg = None,
    mirrored: Mirrored = False,
    input_name: Annotated[
        str | None,
        typer.Option(
            "--input",
            metavar="CROP",
            help="Train a new network on eye-30x18, eye-60x32, eyes-90x30, eyes-180x60, face-112 or face-224.",
        ),
    ] = None,
    network: Annotated[str, typer.Option(metavar="default|vgg16", help="The new network's kind.")] = "default",
    weights: Weights = None,
    epochs: Annotated[int, typer.Option(min=1, help="The most epochs for a new network; it stops on a plateau.")] = 100,
    material: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder with london-faces/, ict-facekit.npz and eye-region-model/."),
    ] = None,
    sittings: Annotated[
        int, typer.Option(min=1, max=100_000, help="Sittings for each of the two renderers; 1,000 take 1 GB of memory.")
    ] = 7_500,
    steps: Annotated[int, typer.Option(min=1, help="Batches of 128 eyes.")] = 36_000,
    learning_rate: Annotated[float, typer.Option(min=0, help="The highest learning rate.")] = 3e-3,
    start: Annotated[Path | None, typer.Option(metavar="FILE", help="Start from this model's weights.")] = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the rendered crops here, and reuse them.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same people and batches.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train the eye network on rendered heads, or on your own data. Use the result with `oculet gaze --model FILE`.

    \b
    oculet train gaze --data my-calibrations -o me.onnx
    oculet train gaze --data MPIIFaceGaze --network vgg16 --input face-224 --weights imagenet -o vgg.onnx
    oculet train gaze --material portraits -o gaze.onnx

    The first fine-tunes oculet's network, with fewer steps and a lower rate than the defaults below.
    The last takes about an hour on one core. Run an interrupted command again to carry on.
    """
    from oculet.runtime import manifest_path

    for path in (output, manifest_path(output)):
        check_output(path, (start,), overwrite=overwrite)
    if data:
        refuse_given(context, "material sittings start cache", "does not go with --data")
        refuse_given(
            context, "steps" if input_name else "epochs", f"{'does not go with' if input_name else 'needs'} --input"
        )
        if weights and network.lower() != "vgg16":
            raise OculetError("--weights needs --network vgg16")
        from oculet.training.datasets.gaze import read_sittings
        from oculet.training.datasets.splits import choose
        from oculet.training.finetune.own_data import train_gaze_on
        from oculet.training.finetune.vgg import weights_file

        found = choose(read_sittings(data, parse_screen(screen, screen_mm) if screen or screen_mm else None), subjects)
        report = train_gaze_on(
            [one.seen_by(camera, fov, mirrored) for one in found],
            output,
            held_share=hold_out,
            network=network.lower(),
            input_name=input_name and input_name.lower(),
            weights=weights_file(weights) if weights else None,
            steps=steps if given(context, "steps") else None,
            epochs=epochs,
            learning_rate=learning_rate if given(context, "learning_rate") else None,
            seed=seed,
        )
        print(report)
    elif material:
        own = "subjects hold_out screen screen_mm camera fov mirrored input_name network weights epochs"
        refuse_given(context, own, "needs --data")
        from oculet.training.gaze.recipe import Recipe, train_gaze

        train_gaze(Recipe(sittings, steps, learning_rate, seed), material, output, start=start, cache=cache)
    else:
        raise OculetError("give labelled gaze with --data DIR, or portraits to render heads from with --material DIR")
    print(f"Wrote {output}")
