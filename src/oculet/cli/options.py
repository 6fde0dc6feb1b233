"""Options that several commands share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from oculet.errors import OculetError

if TYPE_CHECKING:
    from oculet.geometry.screen import Screen

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]
Stills = Annotated[bool, typer.Option("--stills", help="Treat the images as unrelated pictures, not as a sequence.")]
ModelFile = Annotated[
    Path | None, typer.Option("--model", metavar="FILE", help="Use a network from `oculet train` instead of oculet's.")
]
MmPerPx = Annotated[float | None, typer.Option(metavar="X", help="The image's scale at the pupil; adds diameter_mm.")]
Regions = Annotated[
    list[str] | None,
    typer.Option("--roi", metavar="X,Y,W,H", help="Look only in this region, in pixels. Give it twice for two eyes."),
]
CameraFile = Annotated[
    Path | None, typer.Option("--camera", metavar="FILE", help="The camera's OpenCV calibration (YAML, XML or JSON).")
]
FovDeg = Annotated[float | None, typer.Option("--fov", metavar="DEG", help="The camera's diagonal field of view.")]
ScreenPx = Annotated[str | None, typer.Option("--screen", metavar="WxH", help="The screen in pixels, as 1920x1080.")]
ScreenMm = Annotated[str | None, typer.Option("--screen-mm", metavar="WxH", help="Its picture in mm, as 344x194.")]
Mirrored = Annotated[bool, typer.Option("--mirrored", help="The picture is flipped left to right, like a mirror.")]


def parse_numbers(text: str, option: str, example: str) -> tuple[float, ...]:
    """As many numbers as `example` has, separated as there by commas or an x."""
    separator = r"[x\N{MULTIPLICATION SIGN}*]" if "x" in example else r"[,;]"
    parts = [part.strip() for part in re.split(separator, text.lower().strip("()[] "))]
    parts = [part.replace(",", ".") for part in parts if not re.fullmatch(r"\d+,\d{3}", part)]
    if len(parts) != len(re.split(separator, example)) or not all(re.fullmatch(r"[+-]?\d+(\.\d*)?", p) for p in parts):
        raise OculetError(f"{option} takes a value like {example}, not {text!r}")
    return tuple(map(float, parts))


def parse_screen(size_px: str | None, size_mm: str | None) -> "Screen":
    from oculet.geometry.screen import Screen

    if not (size_px and size_mm):
        raise OculetError("give the screen's size in pixels and mm, as --screen 1920x1080 --screen-mm 344x194")
    width_px, height_px = parse_numbers(size_px, "--screen", "1920x1080")
    return Screen(round(width_px), round(height_px), *parse_numbers(size_mm, "--screen-mm", "344x194"))


def parse_regions(texts: list[str] | None) -> list[tuple[int, ...]] | None:
    return [tuple(map(round, parse_numbers(text, "--roi", "40,30,200,150"))) for text in texts] if texts else None
