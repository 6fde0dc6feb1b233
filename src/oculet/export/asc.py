"""EyeLink's ASC text format."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np

from oculet.analysis.markers import markers_of
from oculet.analysis.outputs import atomic_paths
from oculet.analysis.text import Field, text_chunks
from oculet.analysis.tracks import diameter_column
from oculet.analysis.viewing import number, require_screen, section, viewing_distance_mm, with_distance
from oculet.export.outputs import Exported, file_in
from oculet.export.signals import Grid, Side, Signal, axes_of, on_grid, regular_grid, sides_of, signals_of
from oculet.files import PathLike
from oculet.recording import Recording
from oculet.version import __version__

_KEYWORDS = {"blink": "BLINK", "fixation": "FIX", "saccade": "SACC"}
_POSITIONS = {
    "blink": (),
    "fixation": ("x_px", "y_px"),
    "saccade": ("start_x_px", "start_y_px", "end_x_px", "end_y_px"),
}

# A line goes before the sample with its number; among those, ends come first, then messages, then starts.
_Line = tuple[int, int, str]


def to_asc(
    recording: Recording,
    out: PathLike,
    *,
    eye: Side | None = None,
    overwrite: bool = False,
    inputs: Iterable[PathLike] = (),
) -> Exported:
    """Write one block of samples on a regular clock that starts at zero, with blinks, markers and eye movements."""
    if recording.kind == "gaze":
        require_screen(recording, "ASC, which holds pixels,")
        recording = with_distance(recording)
    signals = signals_of(recording)
    sides, notes = sides_of(signals, eye)
    if recording.kind == "gaze":
        notes = [f"the gaze of both eyes together is labelled {sides[0]}, as ASC has no word for it"]
    if sides == ["right", "left"]:
        signals, sides = signals[::-1], sides[::-1]
    grid = regular_grid(signals)
    lines = [line for signal, side in zip(signals, sides, strict=True) for line in _event_lines(signal, side, grid)]
    markers, outside = _marker_lines(recording, grid)
    if outside:
        notes.append(f"{outside:,} markers lie outside the recording and were left out")

    fields: list[Field | str] = [Field(np.arange(grid.time_s.size) * 1000 / grid.rate_hz, _decimals(grid))]
    for signal, frames in zip(signals, grid.frames, strict=True):
        fields += [Field(on_grid(signal.x, frames), 2), Field(on_grid(signal.y, frames), 2)]
        fields.append("0.0" if signal.diameter is None else Field(on_grid(signal.diameter, frames), 4))
    fields.append("..." if len(signals) == 1 else ".....")

    path = file_in(out, "recording.asc")
    with atomic_paths([path], inputs, overwrite=overwrite) as (temporary,), temporary.open("wb") as file:
        file.write(_header(recording, sides, grid).encode())
        _write_block(file, text_chunks(fields, "\t", "."), sorted(lines + markers, key=lambda line: line[:2]))
        end_ms = grid.time_s.size * 1000 / grid.rate_hz
        file.write(f"END\t{end_ms:.{_decimals(grid)}f}\tSAMPLES\tEVENTS\tRES\t{_resolution(recording)}\n".encode())
    return Exported([path], notes + grid.notes)


def _decimals(grid: Grid) -> int:
    return 0 if (1000 / grid.rate_hz).is_integer() else 3


def _header(recording: Recording, sides: list[Side], grid: Grid) -> str:
    eyes, letters = "\t".join(side.upper() for side in sides), "".join(side[0].upper() for side in sides)
    settings = f"GAZE\t{eyes}\tRATE\t{grid.rate_hz}\tTRACKING\tP\tFILTER\t0"
    size = f"diameter in {diameter_column(recording)[1]}" if recording.kind == "pupil" else "not measured"
    lines = [
        f"** RECORDED BY oculet {__version__}",
        f"** POSITION: {axes_of(recording).description}",
        f"** PUPIL: {size}",
        f"** TIME: ms after {grid.time_s[0]:.6f} s on the source's clock",
        "**",
        f"MSG\t0 RECCFG P {max(1, round(grid.rate_hz))} 0 0 {letters}",
    ]
    area = section(recording.metadata, "source" if recording.kind == "pupil" else "screen")
    right_px, bottom_px = number(area, "width_px") - 1, number(area, "height_px") - 1
    if right_px >= 0 and bottom_px >= 0:
        lines.append(f"MSG\t0 DISPLAY_COORDS 0 0 {right_px:.0f} {bottom_px:.0f}")
        lines.append(f"MSG\t0 GAZE_COORDS 0.00 0.00 {right_px:.2f} {bottom_px:.2f}")
    lines += [f"START\t0\t{eyes}\tSAMPLES\tEVENTS", "PUPIL\tDIAMETER", f"EVENTS\t{settings}", f"SAMPLES\t{settings}"]
    return "\n".join([*lines, ""])


def _resolution(recording: Recording) -> str:
    """Pixels per degree at the screen's centre."""
    if recording.kind == "pupil" or not (distance_mm := viewing_distance_mm(recording)) > 0:
        return ".\t."
    sizes_mm = require_screen(recording, "ASC").mm_per_px
    return "\t".join(f"{np.radians(distance_mm / size_mm):.2f}" for size_mm in sizes_mm)


def _event_lines(signal: Signal, side: Side, grid: Grid) -> Iterator[_Line]:
    """An event runs from its first sample to its last, and its duration counts both."""
    letter, step_ms, decimals = side[0].upper(), 1000 / grid.rate_hz, _decimals(grid)
    for kind, table in signal.events.items():
        first, after = (np.rint((table[name] - grid.time_s[0]) * grid.rate_hz) for name in ("start_s", "end_s"))
        first = np.clip(first, 0, grid.time_s.size - 1).astype(np.intp)
        after = np.clip(after, first + 1, grid.time_s.size).astype(np.intp)
        fields: list[Field | str] = [Field(n * step_ms, decimals) for n in (first, after - 1, after - first)]
        fields += [Field(table[name], 1) for name in _POSITIONS[kind]]
        if kind == "fixation":
            fields.append("0")
        elif kind == "saccade":
            # Readers drop a saccade that has no number here.
            fields += [Field(table["amplitude_deg"], 2), Field(np.nan_to_num(table["peak_speed_deg_per_s"]), 0)]
        texts = b"".join(chunk for _, chunk in text_chunks(fields, "\t", ".")).decode().splitlines()
        for start, stop, text in zip(first.tolist(), after.tolist(), texts, strict=True):
            yield start, 2, f"S{_KEYWORDS[kind]} {letter} {text.split(maxsplit=1)[0]}\n"
            yield stop, 0, f"E{_KEYWORDS[kind]} {letter} {text}\n"


def _marker_lines(recording: Recording, grid: Grid) -> tuple[list[_Line], int]:
    markers = markers_of(recording)
    time_s = markers.time_s - grid.time_s[0]
    inside = (time_s >= 0) & (time_s < grid.time_s.size / grid.rate_hz)
    lines = [
        (int(np.ceil(at_s * grid.rate_hz - 1e-6)), 1, f"MSG\t{at_s * 1000:.0f} {_message(label)}\n")
        for at_s, label in zip(time_s[inside], markers.label[inside], strict=True)
    ]
    return lines, int(np.count_nonzero(~inside))


def _message(label: str) -> str:
    """One line that readers take for text: they skip those with `;` or `!V`, and obey the tracker's own words."""
    text = " ".join(label.replace(";", ",").split()) or "marker"
    text = re.sub(r"^(?=RECCFG|GAZE_COORDS|DISPLAY_COORDS|ELCLCFG|>)|(?i:(?<=SAMPLES) (?=GAZE))", "_", text)
    return re.sub(r"!(?=[A-Z])", "! ", text)


def _write_block(file: BinaryIO, chunks: Iterable[tuple[int, bytes]], lines: list[_Line]) -> None:
    lines.reverse()
    for first_row, chunk in chunks:
        starts = np.r_[0, np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord("\n")) + 1]
        written = 0
        while lines and lines[-1][0] - first_row < starts.size:
            row, _, text = lines.pop()
            file.write(chunk[written : (written := starts[row - first_row])])
            file.write(text.encode(errors="replace"))
        file.write(chunk[written:])
