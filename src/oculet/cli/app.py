"""The list of commands, and the one place where errors become messages."""

import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from oculet.errors import OculetError
from oculet.version import __version__

COMMANDS = ("demo", "pupil", "gaze", "calibrate", "live", "analyse", "report", "export", "evaluate", "experiment")
_EXTRAS = {
    **dict.fromkeys(("torch", "onnx", "safetensors", "huggingface_hub"), "train"),
    "pylsl": "lsl",
    "pynwb": "nwb",
    "distributed": "cluster",
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"oculet {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Measure pupils in close-up video, and gaze on the screen from a webcam. Try `oculet demo` first."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in COMMANDS:
        command = import_module(f"oculet.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    train = typer.Typer(no_args_is_help=True, help="Train a network, or fine-tune one on your own data.")
    for name in ("pupil", "gaze"):
        train.command(name)(import_module(f"oculet.cli.train_{name}").command)
    app.add_typer(train, name="train")
    return app


def main(arguments: list[str] | None = None) -> None:
    # oculet's matrices are tiny: a BLAS thread pool costs start-up time, and its spinning steals the decoder's core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A path that the terminal's encoding lacks must not end a batch.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()(arguments, prog_name="oculet")
    except OculetError as error:
        sys.exit(f"oculet: {error}")
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        sys.exit(f"oculet: this needs {error.name}; install oculet with its extra, as oculet[{_EXTRAS[error.name]}]")
