"""Options of the commands that read labelled data."""

from typing import Annotated

import typer

from oculet.errors import OculetError

Subjects = Annotated[
    list[str] | None,
    typer.Option("--subjects", metavar="A,B", help="Use only these subjects or sequences of the data."),
]
HoldOut = Annotated[
    float,
    typer.Option("--hold-out", metavar="SHARE", help="The share of the data's subjects or sequences kept for scoring."),
]
Weights = Annotated[
    str | None,
    typer.Option(
        metavar="imagenet|FILE",
        help="Start VGG16 from a safetensors file, or from ImageNet weights fetched from the Hugging Face hub.",
    ),
]


def given(context: typer.Context, name: str) -> bool:
    """Whether the user typed this option, whatever its value."""
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def refuse_given(context: typer.Context, names: str, reason: str) -> None:
    for parameter in context.command.params:
        if parameter.name in names.split() and given(context, str(parameter.name)):
            raise OculetError(f"{parameter.opts[0]} {reason}")
