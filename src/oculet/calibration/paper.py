"""The three calibrations of Gudi, Li and van Gemert (2020), sections 4.1 to 4.3.

Each takes `subsets`, masks of the targets to use, and gives a mapping for each. Rays meet the screen's plane exactly,
where the paper's equation 7 leaves the camera's pitch out of the horizontal position.
"""

from typing import Any

import numpy as np

from oculet.calibration.desk import Desk
from oculet.calibration.looks import Looks, Mask
from oculet.calibration.mapping import RAY_COLUMNS, LinearMapping, RayMapping, Term, eyes_mm, trial_points_mm
from oculet.errors import OculetError
from oculet.geometry.directions import Floats, direction_from_angles
from oculet.geometry.screen import CameraPose, camera_rotation

# x, y and z in mm and the pitch in degrees: any camera on the same desk as the screen.
SEARCH_LIMITS = np.array([1500.0, 1500.0, 1000.0, 60.0])
SEARCH_FRAMES = 200
RIDGE_NOISES_MM = np.geomspace(0.5, 100, 24)


def fit_geometric(looks: Looks, desk: Desk, subsets: list[Mask]) -> list[RayMapping]:
    """The perpendicular target places the eyes; every other target then gives the camera's pitch (equations 2, 5)."""
    if desk.distance_mm is None:
        raise OculetError("the geometric method needs the viewing distance (--distance-mm)")
    marked = looks.perpendicular & (looks.usable_frames > 0)
    if len(np.unique(looks.places[marked])) != 1:
        raise OculetError(
            "the geometric method needs exactly one target, with gaze, that has 1 in a column named perpendicular: "
            "the point that the user sees when looking straight at the screen"
        )
    eye_mm = looks.means(eyes_mm(looks.columns))[marked].mean(axis=0)
    ahead_mm = desk.screen.to_mm(looks.targets_px[marked][0])
    _, gaze_y, gaze_z = _directions(looks).T
    needed_rad = np.arctan2(desk.screen.to_mm(looks.shown_px)[:, 1] - ahead_mm[1], desk.distance_mm)
    pitches_rad = looks.means((needed_rad - np.arctan2(gaze_y, -gaze_z))[:, None])[:, 0]
    mappings = []
    for subset in subsets:
        pitch_rad = pitches_rad[subset & ~marked].mean()
        x, y, z = np.append(ahead_mm, -desk.distance_mm) - camera_rotation(pitch_rad, 0, 0) @ eye_mm
        mappings.append(RayMapping(CameraPose(float(x), float(y), float(z), float(np.degrees(pitch_rad)))))
    return mappings


def fit_ridge(looks: Looks, desk: Desk, subsets: list[Mask]) -> list[LinearMapping]:
    """Linear regression on the gaze angles and the eyes' position, with the penalty that makes the data most likely.

    Inputs are scaled to the mm that they move the point. Scaling each by its spread, as is usual, would blow up the
    noise in the position of a head that was held still.
    """
    inputs = looks.means(np.stack([looks.columns[name] for name in RAY_COLUMNS], axis=1))
    targets_mm = looks.means(desk.screen.to_mm(looks.shown_px))
    mappings = []
    for subset in subsets:
        centres, offset_mm = inputs[subset].mean(axis=0), targets_mm[subset].mean(axis=0)
        scales = np.array([np.radians(centres[4])] * 2 + [1.0] * 3)
        left, strengths, right = np.linalg.svd((inputs[subset] - centres) * scales, full_matrices=False)
        centred_mm = targets_mm[subset] - offset_mm
        along = left.T @ centred_mm
        penalties = RIDGE_NOISES_MM[:, None] ** 2
        unexplained = np.sum(centred_mm**2) - np.sum(along**2)
        spare = subset.sum() - 1 - len(strengths)
        variances = strengths**2 + penalties
        costs = np.sum(np.sum(along**2, axis=1) / variances + 2 * np.log(variances), axis=1)
        costs += (unexplained / penalties + 2 * spare * np.log(penalties))[:, 0]
        weights = scales[:, None] * (right.T @ ((strengths / variances[costs.argmin()])[:, None] * along))
        terms = (Term(*term) for term in zip(RAY_COLUMNS, centres.tolist(), map(tuple, weights.tolist()), strict=True))
        mappings.append(LinearMapping(tuple(offset_mm.tolist()), tuple(terms)))
    return mappings


def fit_hybrid_paper(looks: Looks, desk: Desk, subsets: list[Mask]) -> list[RayMapping]:
    """The camera's position and pitch with the least squared error on the screen (equation 8).

    Differential evolution finds the valley, once, and least squares goes to its bottom for each subset.
    """
    from scipy.optimize import Bounds, differential_evolution, least_squares

    eyes, directions, targets_mm = eyes_mm(looks.columns), _directions(looks), desk.screen.to_mm(looks.shown_px)

    def misses_mm(poses: Floats, rows: Mask) -> Floats:
        level_poses = np.pad(poses.reshape(4, -1).T, ((0, 0), (0, 2)))
        return trial_points_mm(level_poses, eyes[rows], directions[rows]) - targets_mm[rows]

    spread = looks.usable & (np.cumsum(looks.usable) % -(-looks.usable.sum() // SEARCH_FRAMES) == 0)
    # The screen lies in front of the eyes: its mirror image behind them would fit upside-down gaze.
    upper = SEARCH_LIMITS.copy()
    upper[2] = min(upper[2], 0.8 * np.median(eyes[looks.usable, 2]))
    bounds = Bounds(-SEARCH_LIMITS, upper)

    def mean_squares_mm2(poses: Floats) -> Any:
        return np.mean(misses_mm(poses, spread) ** 2, axis=(1, 2))

    start = differential_evolution(
        mean_squares_mm2,
        bounds,
        maxiter=300,
        atol=1.0,
        seed=0,
        polish=False,
        vectorized=True,
        updating="deferred",
    ).x

    def polished(subset: Mask) -> RayMapping:
        rows = looks.usable & subset[looks.labels]

        def flat_misses_mm(pose: Floats) -> Floats:
            return misses_mm(pose, rows).ravel()

        best = least_squares(flat_misses_mm, start, bounds=bounds, x_scale=SEARCH_LIMITS)
        return RayMapping(CameraPose(*best.x.tolist()))

    return [polished(subset) for subset in subsets]


def _directions(looks: Looks) -> Floats:
    return direction_from_angles(np.radians(looks.columns["pitch_deg"]), np.radians(looks.columns["yaw_deg"]))
