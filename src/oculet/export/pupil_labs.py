"""Pupil Player's `pupil_positions.csv` and `gaze_positions.csv`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from oculet.analysis.outputs import atomic_paths
from oculet.analysis.series import Floats
from oculet.analysis.text import Field, write_csv
from oculet.analysis.viewing import number, screen_of, section
from oculet.errors import OculetError
from oculet.export.outputs import Exported, file_in
from oculet.export.signals import Side
from oculet.files import PathLike
from oculet.geometry.directions import direction_from_angles
from oculet.recording import Recording

_Cells = dict[str, Field | str]


def _names(text: str) -> list[str]:
    """`a_x/y` stands for `a_x` and `a_y`."""
    words = (word.split("/") for word in text.split())
    return [name for first, *others in words for name in (first, *(first[:-1] + other for other in others))]


_PUPIL_COLUMNS = _names(
    "pupil_timestamp world_index eye_id confidence norm_pos_x/y diameter method ellipse_center_x/y ellipse_axis_a/b "
    "ellipse_angle diameter_3d model_confidence model_id sphere_center_x/y/z sphere_radius circle_3d_center_x/y/z "
    "circle_3d_normal_x/y/z circle_3d_radius theta phi projected_sphere_center_x/y projected_sphere_axis_a/b "
    "projected_sphere_angle"
)
_GAZE_COLUMNS = _names(
    "gaze_timestamp world_index confidence norm_pos_x/y base_data gaze_point_3d_x/y/z eye_center0_3d_x/y/z "
    "gaze_normal0_x/y/z eye_center1_3d_x/y/z gaze_normal1_x/y/z"
)


def to_pupil_labs(
    recording: Recording,
    out: PathLike,
    *,
    eye: Side | None = None,
    overwrite: bool = False,
    inputs: Iterable[PathLike] = (),
) -> Exported:
    """Write `pupil_positions.csv`: ellipses from a pupil recording, 3D rays from a gaze recording.

    If `out` is a folder, calibrated gaze also gives `gaze_positions.csv`, with the screen as the world.
    """
    timed = np.flatnonzero(np.isfinite(recording["time_s"]))
    if not timed.size:
        raise OculetError("this format needs frame times, and the recording has none; track it again with --fps")
    notes = [f"{len(recording) - timed.size:,} rows without a time were left out"] * (timed.size < len(recording))
    recording = recording.select(timed[np.argsort(recording["time_s"][timed], kind="stable")])
    ok = recording["status"] == "ok"
    time = Field(recording["time_s"], 6)
    common: _Cells = {
        "world_index": Field(recording["frame"], 0),
        "confidence": Field(np.where(ok, recording["confidence"], 0), 4),
    }

    def measured(name: str) -> Floats:
        return np.where(ok, recording[name], np.nan)

    cells = common | {"pupil_timestamp": time, "eye_id": _eye_id(recording, eye)}
    if recording.kind == "pupil":
        source = section(recording.metadata, "source")
        size_px = number(source, "width_px"), number(source, "height_px")
        if np.isnan(size_px).any():
            notes.append("norm_pos is empty: the frame's size is in the .json file that belongs beside the table")
        cells |= _ellipses(size_px, *map(measured, ("x_px", "y_px", "major_px", "minor_px", "angle_deg")))
        if "diameter_mm" in recording:
            cells["diameter_3d"] = Field(measured("diameter_mm"), 4)
    else:
        cells |= _rays(*map(measured, ("pitch_deg", "yaw_deg", "eye_x_mm", "eye_y_mm", "eye_z_mm")))
    tables = {(path := file_in(out, "pupil_positions.csv")): (_PUPIL_COLUMNS, cells)}
    if screen := screen_of(recording):
        if path == Path(out):
            notes.append("the screen points go in gaze_positions.csv, which is written when -o names a folder")
        else:
            place = _normalised(measured("screen_x_px"), measured("screen_y_px"), (screen.width_px, screen.height_px))
            tables[path.with_name("gaze_positions.csv")] = (_GAZE_COLUMNS, common | place | {"gaze_timestamp": time})

    with atomic_paths(list(tables), inputs, overwrite=overwrite) as temporaries:
        for temporary, (names, cells) in zip(temporaries, tables.values(), strict=True):
            write_csv(temporary, {name: cells.get(name, "") for name in names})
    return Exported(list(tables), notes)


def _eye_id(recording: Recording, eye: Side | None) -> Field | str:
    """Pupil Labs numbers the right eye 0 and the left eye 1."""
    if "eye" not in recording:
        return "1" if eye == "left" else "0"
    numbers = recording["eye"]
    return Field(numbers if eye is None else (numbers == numbers.min()) == (eye == "left"), 0)


def _normalised(x_px: Floats, y_px: Floats, size_px: tuple[float, float]) -> _Cells:
    """The origin is at the bottom left."""
    return {"norm_pos_x": Field(x_px / size_px[0], 6), "norm_pos_y": Field(1 - y_px / size_px[1], 6)}


def _ellipses(
    size_px: tuple[float, float], x_px: Floats, y_px: Floats, major_px: Floats, minor_px: Floats, angle_deg: Floats
) -> _Cells:
    """Axis a is the minor one, and the angle is its direction, as in OpenCV's rotated rectangles."""
    return _normalised(x_px, y_px, size_px) | {
        "diameter": Field(major_px, 4),
        "method": "2d oculet",
        "ellipse_center_x": Field(x_px, 4),
        "ellipse_center_y": Field(y_px, 4),
        "ellipse_axis_a": Field(minor_px, 4),
        "ellipse_axis_b": Field(major_px, 4),
        "ellipse_angle": Field(angle_deg - 90, 3),
    }


def _rays(pitch_deg: Floats, yaw_deg: Floats, *eye_mm: Floats) -> _Cells:
    """The camera's axes are the same in both programs. The spherical angles are pye3d's."""
    x, y, z = normal = direction_from_angles(np.radians(pitch_deg), np.radians(yaw_deg)).T
    return {
        "method": "3d oculet",
        **{f"sphere_center_{axis}": Field(values, 2) for axis, values in zip("xyz", eye_mm, strict=True)},
        **{f"circle_3d_normal_{axis}": Field(values, 6) for axis, values in zip("xyz", normal, strict=True)},
        "theta": Field(np.arccos(y), 6),
        "phi": Field(np.arctan2(z, x), 6),
    }
