"""The default calibration: the camera's pose and per-person corrections to the gaze angles, each with a prior.

The fit compares corrected angles with the angles from the eyes to each target. That is linear in the corrections and
nearly so in the pose, so each likely mounting of the camera gets a Bayesian linear fit, and the most probable one wins.
Pairs are (yaw, pitch), in degrees.
"""

from typing import NamedTuple

import numpy as np

from oculet.calibration.desk import Desk
from oculet.calibration.looks import Looks, Mask
from oculet.calibration.mapping import RayMapping, Term, eyes_mm, sight_axis, sight_deg
from oculet.calibration.priors import NOISE_DEG, NOISE_WEIGHT, OFFSET_SD_DEG, TERM_PRIORS, Mountings, likely_mountings
from oculet.geometry.directions import Floats, angles_from_direction
from oculet.geometry.screen import CameraPose, camera_rotation, on_plane

POSE_STEPS = 3
REWEIGHTINGS = 4
# Degrees of freedom of the Student's t that errors are taken to follow, so that one bad target cannot bend the fit.
TAIL_WEIGHT = 4.0

_POSE = 6
_PROBE = 1e-3


class _Problem(NamedTuple):
    """For each mounting, `design` (mountings, targets, 2, parameters) @ parameters should equal `wanted`.

    Parameters count prior standard deviations from the prior mean.
    """

    design: Floats
    wanted: Floats


def fit_hybrid(looks: Looks, desk: Desk, subsets: list[Mask]) -> list[RayMapping]:
    """A mapping for each mask of targets. The first mask holds all the others."""
    seen = subsets[0]
    columns = looks.columns
    eyes = eyes_mm(columns)
    sight = sight_deg(*eyes.T)
    names = [name for name in TERM_PRIORS if name in columns and np.isfinite(columns[name][looks.usable]).any()]
    cues = np.stack([columns[name] - sight[sight_axis(name)] for name in names], axis=1)
    centres = np.nanmean(cues[looks.usable], axis=0)
    features = looks.means(np.column_stack([np.ones(len(cues)), np.nan_to_num(cues - centres)]))[seen]
    means = np.array([(0, 0), *(TERM_PRIORS[name].mean for name in names)], np.float64).T
    sds = np.array([OFFSET_SD_DEG, *(TERM_PRIORS[name].sd for name in names)]).T
    expected_deg = looks.means(np.stack([columns["yaw_deg"], columns["pitch_deg"]], axis=1))[seen] + features @ means.T
    personal = np.einsum("ab,tk,ak->tabk", np.eye(2), features, sds).reshape(len(features), 2, -1)
    eyes = looks.means(eyes)[seen]
    targets_mm = on_plane(looks.means(desk.screen.to_mm(looks.shown_px))[seen])
    mountings = likely_mountings(desk, eyes.mean(axis=0))
    trust = _trust(looks, seen)

    poses = np.zeros_like(mountings.means)
    for _ in range(POSE_STEPS):
        needed_deg, slopes = _needed_angles(mountings, poses, eyes, targets_mm)
        design = np.concatenate([-slopes, np.broadcast_to(personal, (len(poses), *personal.shape))], axis=-1)
        problem = _Problem(design, needed_deg - expected_deg - np.einsum("mtap,mp->mta", slopes, poses))
        poses = _solve(problem, trust, mountings, reweightings=1)[0][:, :_POSE]

    mappings = []
    for subset in subsets:
        rows = subset[seen]
        parameters, best = _solve(_Problem(design[:, rows], problem.wanted[:, rows]), trust[rows], mountings)
        pose = mountings.means[best] + mountings.sds[best] * parameters[best, :_POSE]
        offset, *weights = map(tuple, (means + sds * parameters[best, _POSE:].reshape(2, -1)).T.tolist())
        terms = tuple(Term(*term) for term in zip(names, centres.tolist(), weights, strict=True))
        mappings.append(RayMapping(CameraPose(*pose.tolist()), offset, terms))
    return mappings


def _trust(looks: Looks, seen: Mask) -> Floats:
    """The relative weight (targets, 2) of each target. Visits to one place repeat much of the same error."""
    places = looks.places[seen]
    return np.ones((len(places), 2)) / np.sqrt(np.bincount(places)[places, None])


def _needed_angles(mountings: Mountings, poses: Floats, eyes: Floats, targets_mm: Floats) -> tuple[Floats, Floats]:
    """The angles (mountings, targets, 2) from the eyes to the targets, and their slopes by each pose parameter."""
    probes = poses[:, None] + np.vstack([np.zeros(_POSE), _PROBE * np.eye(_POSE)])
    probes = mountings.means[:, None] + mountings.sds[:, None] * probes
    turns = camera_rotation(*np.moveaxis(np.radians(probes[..., 3:]), -1, 0))
    pitch_rad, yaw_rad = angles_from_direction((targets_mm - probes[:, :, None, :3]) @ turns - eyes)
    angles_deg = np.degrees(np.stack([yaw_rad, pitch_rad], axis=-1))
    return angles_deg[:, 0], np.moveaxis(angles_deg[:, 1:] - angles_deg[:, :1], 1, -1) / _PROBE


def _solve(
    problem: _Problem, trust: Floats, mountings: Mountings, reweightings: int = REWEIGHTINGS
) -> tuple[Floats, int]:
    """Each mounting's most probable parameters, and the most probable mounting.

    Expectation-maximisation learns the noise on each axis and a weight for each target. All mountings share them, so
    that their evidence can be compared.
    """
    count, targets, _, size = problem.design.shape
    design, wanted = problem.design.reshape(count, -1, size), problem.wanted.reshape(count, -1)
    variance = np.square(NOISE_DEG)
    inlier = np.ones((targets, 1))
    for _ in range(reweightings):
        weights = (trust * inlier / variance).ravel()
        weighted = design.transpose(0, 2, 1) * weights
        precision = weighted @ design + np.eye(size)
        parameters = np.linalg.solve(precision, weighted @ wanted[..., None])
        misses = wanted - (design @ parameters)[..., 0]
        costs = misses**2 @ weights + np.sum(parameters**2, axis=(1, 2)) + np.linalg.slogdet(precision)[1]
        best = int(np.argmin(costs - 2 * np.log(mountings.chances)))
        doubt = np.sum(design[best] @ np.linalg.inv(precision[best]) * design[best], axis=1)
        squares = (misses[best] ** 2 + doubt).reshape(targets, 2) * trust
        inlier = (TAIL_WEIGHT + 2) / (TAIL_WEIGHT + np.sum(squares / variance, axis=1, keepdims=True))
        variance = (NOISE_WEIGHT * np.square(NOISE_DEG) + np.sum(inlier * squares, axis=0)) / (NOISE_WEIGHT + targets)
    return parameters[..., 0], best
