"""The frames that the tracker was least sure of, with its fit drawn on."""

from pathlib import Path

import cv2
import numpy as np

from oculet.analysis.series import Flags, Floats, Indices, median, runs
from oculet.analysis.tracks import eye_rows
from oculet.analysis.viewing import number, section
from oculet.errors import OculetError
from oculet.geometry.directions import direction_from_angles
from oculet.images import Image
from oculet.recording import Recording
from oculet.report.footage import fetch, reach
from oculet.report.markup import Markup, picture, tag

_PICTURES = 12
_LOST = 3
_APART_S = 0.5
_SIZE_PX = 256
_PUPILS_ACROSS = 4
_FACE_MM = 170
_RAY_MM = 120
_COLOUR = (255, 50, 50)
_SHIFT = 4


def gallery(recording: Recording, source: Path | None, *, faces: bool) -> Markup:
    """A pupil is cut out closely, so that a wide view gives away no face."""
    if recording.kind == "gaze" and not faces:
        return _note("Frames are left out because they show a face. Ask for them with --faces.")
    if source is None or not source.exists():
        return _note("The video is not at hand. Name it with --video to see these frames.")
    last_frame = reach(recording)
    rows = _choose(recording, recording["frame"] <= last_frame)
    draw = _pupil_view if recording.kind == "pupil" else _gaze_view
    stated = section(recording.metadata, "source")
    views = {}
    try:
        for row, image in fetch(recording, source, rows) if rows.size else ():
            if stated.get("width_px") and image.shape[1::-1] != (stated["width_px"], stated.get("height_px")):
                return _note(f"{source.name} is not the video that was tracked: its frames have another size.")
            views[row] = draw(recording, row, image)
    except OculetError as error:
        return _note(f"The frames could not be read: {error}.")
    if not views:
        return _note(f"{source.name} has none of the chosen frames." if rows.size else "No frame has a fit to show.")
    limited = recording["frame"].max() > last_frame
    return tag(
        "div",
        _note(f"From the first {last_frame:,.0f} frames, as this source allows no seeking.") if limited else None,
        tag("div", *(_captioned(recording, row, views[row]) for row in rows.tolist() if row in views), class_="frames"),
    )


def _note(text: str) -> Markup:
    return tag("p", text, class_="note")


def _choose(recording: Recording, reachable: Flags) -> Indices:
    """The least confident fits, no two from the same moment; then the middle of each of the longest losses."""
    ok = recording["status"] == "ok"
    confidence = np.where(ok & reachable, np.nan_to_num(recording["confidence"]), np.inf)
    chosen: list[int] = []
    while len(chosen) < _PICTURES and np.isfinite(confidence.min(initial=np.inf)):
        chosen.append(row := int(np.argmin(confidence)))
        confidence[np.abs(recording["time_s"] - recording["time_s"][row]) < _APART_S] = np.inf
        confidence[row] = np.inf
    losses = []
    for rows in eye_rows(recording).values():
        # With no pupil to centre on, there is no telling a close-up from a face.
        if recording.kind == "gaze" or ok[rows].any():
            starts, stops = runs((~ok & reachable & (recording["status"] != "closed"))[rows])
            losses += [
                (stops[i] - starts[i], rows[(starts[i] + stops[i]) // 2]) for i in np.argsort(starts - stops)[:_LOST]
            ]
    lost = [row for _, row in sorted(losses, reverse=True)[:_LOST]]
    return np.array(chosen[: _PICTURES - len(lost)] + lost, np.intp)


def _captioned(recording: Recording, row: int, image: Image) -> Markup:
    status, time_s = recording["status"][row], recording["time_s"][row]
    parts = [
        f"confidence {recording['confidence'][row]:.2f}" if status == "ok" else status.replace("_", " "),
        recording["file"][row] if "file" in recording else f"frame\N{NO-BREAK SPACE}{recording['frame'][row]}",
        *([f"{time_s:.2f}\N{NO-BREAK SPACE}s"] if np.isfinite(time_s) else []),
        *([f"eye\N{NO-BREAK SPACE}{recording['eye'][row]}"] if "eye" in recording else []),
    ]
    _, content = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, 85))
    return picture(content.tobytes(), "image/jpeg", f"Frame {recording['frame'][row]}", ", ".join(parts))


def _cut_out(image: Image, centre_px: Floats, side_px: float) -> tuple[Image, Floats]:
    """A square around the centre, kept inside the frame, and the matrix that takes the frame's points into it."""
    side_px = min(side_px, max(image.shape[:2]))
    slack_px = np.array(image.shape[1::-1]) - side_px
    corner_px = np.clip(centre_px - side_px / 2, np.minimum(slack_px / 2, 0), np.maximum(slack_px, slack_px / 2))
    matrix = np.c_[np.eye(2), -corner_px] * _SIZE_PX / side_px
    return np.asarray(cv2.warpAffine(image, matrix, (_SIZE_PX, _SIZE_PX), flags=cv2.INTER_CUBIC), np.uint8), matrix


def _pupil_view(recording: Recording, row: int, image: Image) -> Image:
    seen = (recording["status"] == "ok") & (recording["eye"] == recording["eye"][row] if "eye" in recording else True)
    rows = np.flatnonzero(seen)
    nearest = rows[np.argmin(np.abs(rows - row))]
    centre_px = np.nan_to_num([recording["x_px"][nearest], recording["y_px"][nearest]])
    major_px = np.nanmax([median(recording["major_px"][rows]), recording["major_px"][nearest] / 2, 8])
    view, matrix = _cut_out(image, centre_px, _PUPILS_ACROSS * major_px)
    axes_px = np.abs([recording["major_px"][row], recording["minor_px"][row]]) / 2
    if nearest == row and np.isfinite([*axes_px, recording["angle_deg"][row]]).all():
        ellipse = _fixed(matrix @ [*centre_px, 1]), _fixed(axes_px * matrix[0, 0]), recording["angle_deg"][row]
        cv2.ellipse(view, *ellipse, 0, 360, _COLOUR, 1, cv2.LINE_AA, _SHIFT)
    return view


def _gaze_view(recording: Recording, row: int, image: Image) -> Image:
    camera = section(recording.metadata, "camera")
    focal_px, centre_px = ([number(camera, f"{kind}{axis}_px") for axis in "xy"] for kind in "fc")
    eye_mm = np.array([recording[f"eye_{axis}_mm"][row] for axis in "xyz"])
    ray = direction_from_angles(*np.radians([recording["pitch_deg"][row], recording["yaw_deg"][row]]))
    ends_mm = np.array([eye_mm, eye_mm + _RAY_MM * ray])
    ends_px = ends_mm[:, :2] / np.maximum(ends_mm[:, 2:], 1) * focal_px + centre_px
    if section(recording.metadata, "settings").get("mirrored"):
        ends_px[:, 0] = image.shape[1] - 1 - ends_px[:, 0]
    if not np.isfinite(ends_px[0]).all():
        return _cut_out(image, np.zeros(2), np.inf)[0]
    view, matrix = _cut_out(image, ends_px[0], max(_FACE_MM * focal_px[0] / max(eye_mm[2], 1), 8))
    if np.isfinite(ends_px).all():
        start, end = (_fixed(matrix @ [*point_px, 1]) for point_px in ends_px)
        cv2.circle(view, start, 3 << _SHIFT, _COLOUR, -1, cv2.LINE_AA, _SHIFT)
        cv2.arrowedLine(view, start, end, _COLOUR, 2, cv2.LINE_AA, _SHIFT, 0.25)
    return view


def _fixed(values_px: Floats) -> list[int]:
    return list(np.clip(np.rint(values_px * (1 << _SHIFT)), -1e6, 1e6).astype(int).tolist())
