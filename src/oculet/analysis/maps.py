"""Where on the screen the gaze went."""

from typing import NamedTuple

import numpy as np

from oculet.analysis.series import Floats
from oculet.analysis.tracks import is_timed, tracks
from oculet.analysis.viewing import require_screen, screen_points_px, viewing_distance_mm
from oculet.errors import OculetError
from oculet.geometry.screen import Screen
from oculet.recording import Recording

_CELLS_ALONG = 240


class Heatmap(NamedTuple):
    """`share[row, column]` is the share of the tracked time spent in a cell; the cells tile the screen."""

    share: Floats
    screen: Screen
    off_screen_share: float


def heatmap(recording: Recording, *, sigma_deg: float = 1.0) -> Heatmap:
    """Time on the screen, blurred by a Gaussian. Stills count equally."""
    screen = require_screen(recording, "a heatmap")
    if not 0 < sigma_deg < 45:
        raise OculetError(f"sigma_deg must be between 0 and 45, not {sigma_deg}")
    points_px = screen_points_px(recording)
    weights = np.isfinite(points_px[:, 0]).astype(np.float64)
    if not weights.any():
        raise OculetError("a heatmap needs screen points, and no frame has one")
    if is_timed(recording):
        held_s = np.zeros(len(recording))
        for track in tracks(recording):
            held_s[track.rows] = track.held_s
        weights *= held_s
    size_px = np.array([screen.width_px, screen.height_px])
    columns, rows = cells = np.ceil(size_px * _CELLS_ALONG / size_px.max()).astype(np.intp)
    place = points_px / size_px
    inside = (place[:, 0] >= 0) & (place[:, 0] < 1) & (place[:, 1] >= 0) & (place[:, 1] < 1)
    column, row = (place[inside] * cells).astype(np.intp).T
    share = np.bincount(row * columns + column, weights[inside], rows * columns).reshape(rows, columns) / weights.sum()
    sigma_mm = viewing_distance_mm(recording) * np.tan(np.radians(sigma_deg))
    if not sigma_mm > 0:
        raise OculetError("a heatmap needs the viewing distance; state one with with_screen")
    blurred = _blur(rows, sigma_mm / screen.height_mm) @ share @ _blur(columns, sigma_mm / screen.width_mm).T
    return Heatmap(blurred, screen, float(weights[~inside].sum() / weights.sum()))


def _blur(cells: int, sigma_share: float) -> Floats:
    """Each column sums to one, so that time spent near an edge is not blurred off the screen."""
    place = np.arange(cells) / cells
    kernel = np.exp(-0.5 * ((place[:, None] - place) / sigma_share) ** 2)
    return np.asarray(kernel / kernel.sum(axis=0))
