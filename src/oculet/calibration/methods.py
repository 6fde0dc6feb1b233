"""Each method's demands on the targets, and fitting it with and without each of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from oculet.calibration.desk import Desk
from oculet.calibration.hybrid import fit_hybrid
from oculet.calibration.looks import Looks, Mask
from oculet.calibration.mapping import ScreenMapping, points_mm
from oculet.calibration.paper import fit_geometric, fit_hybrid_paper, fit_ridge
from oculet.errors import OculetError
from oculet.geometry.directions import Floats

MAX_FOLDS = 16
FOLDS_FOR_MANY = 10
# Targets are on one line if their spread across it is under this share of their spread along it.
LINE_WIDTH_SHARE = 0.05
BACKWARDS_CORRELATION = -0.8


class _Method(NamedTuple):
    fit: Callable[[Looks, Desk, list[Mask]], Sequence[ScreenMapping]]
    min_places: int
    needs_area: bool


_METHODS = {
    "hybrid": _Method(fit_hybrid, 1, needs_area=False),
    "hybrid-paper": _Method(fit_hybrid_paper, 3, needs_area=True),
    "geometric": _Method(fit_geometric, 2, needs_area=False),
    "ridge": _Method(fit_ridge, 3, needs_area=True),
}
METHODS = tuple(_METHODS)


class Fit(NamedTuple):
    """`points_mm` gives each frame's point from a fit without its target, where `left_out` says so of that target."""

    mapping: ScreenMapping
    points_mm: Floats
    left_out: Mask
    notes: list[str]


def fit_method(name: str, looks: Looks, desk: Desk, *, leave_out: bool) -> Fit:
    if name not in _METHODS:
        raise OculetError(f"there is no calibration method {name!r}; choose from {', '.join(METHODS)}")
    method = _METHODS[name]
    seen = looks.usable_frames > 0
    places = np.unique(looks.places[seen])
    if len(places) < method.min_places:
        raise OculetError(
            f"the {name} method needs gaze on at least {method.min_places} different targets and has it on "
            f"{len(places)}; add targets or use the hybrid method"
        )
    on_a_line = _on_a_line(looks.shown_px[looks.usable])
    if on_a_line and method.needs_area:
        raise OculetError(f"the targets with gaze lie on one line; the {name} method needs them spread over the screen")
    _refuse_backwards_gaze(looks, desk, seen)

    folds = []
    if leave_out and len(places) > method.min_places:
        if name == "geometric":
            places = np.setdiff1d(places, looks.places[looks.perpendicular])
        count = len(places) if len(places) <= MAX_FOLDS else FOLDS_FOR_MANY
        shuffled = np.random.default_rng(0).permutation(places)
        folds = [np.isin(looks.places, shuffled[fold::count]) for fold in range(count)]
    mapping, *without = method.fit(looks, desk, [seen, *(seen & ~fold for fold in folds)])
    points = points_mm(mapping, looks.columns)
    left_out = ~seen if folds else np.zeros_like(seen)
    for fold, other in zip(folds, without, strict=True):
        rows = fold[looks.labels]
        points[rows] = points_mm(other, looks.columns, rows)
        left_out |= fold
    notes = []
    if not folds:
        notes.append("There are too few targets to leave one out, so the error is unknown; validate on other targets.")
    elif on_a_line:
        notes.append("The targets lie on one line, so the error away from it is unknown; validate on other targets.")
    return Fit(mapping, points, left_out, notes)


def _on_a_line(points_px: Floats) -> bool:
    centred = points_px - points_px.mean(axis=0)
    across, along = np.linalg.eigvalsh(centred.T @ centred)
    return bool(across <= LINE_WIDTH_SHARE**2 * along)


def _refuse_backwards_gaze(looks: Looks, desk: Desk, seen: Mask) -> None:
    """A mirrored picture, or y counted upward, would otherwise give a calibration that is merely very bad."""
    if len(np.unique(looks.places[seen])) < 4:
        return
    gaze = looks.means(np.stack([looks.columns["yaw_deg"], -looks.columns["pitch_deg"]], axis=1))[seen]
    gaze, shown = gaze - gaze.mean(axis=0), looks.targets_px[seen] - looks.targets_px[seen].mean(axis=0)
    spread = np.ptp(shown, axis=0) > np.array([desk.screen.width_px, desk.screen.height_px]) / 3
    agreement = np.sum(gaze * shown, axis=0) / (np.linalg.norm(gaze, axis=0) * np.linalg.norm(shown, axis=0) + 1e-9)
    # Few targets agree or disagree by chance, so they must do so more clearly.
    limit = min(BACKWARDS_CORRELATION, -1 + 0.03 * (seen.sum() - 3))
    across, down = spread & (agreement < limit)
    if across:
        raise OculetError("gaze goes left when the targets go right; track the video again with --mirrored changed")
    if down:
        raise OculetError("gaze goes up when the targets go down; y_px must count down from the top of the screen")
