"""The default calibration: the camera's pose and per-person corrections to the gaze angles, each with a prior.

The point on the screen is nearly linear in all of them, so each likely mounting of the camera gets a Bayesian linear
fit, taken a few times to follow the curvature, and the most probable mounting wins. Pairs are across and down on the
screen, or yaw and pitch.
"""

from typing import NamedTuple

import numpy as np

from oculet.calibration.cues import CUES, sight_deg
from oculet.calibration.desk import Desk
from oculet.calibration.looks import Looks, Mask
from oculet.calibration.mapping import RayMapping, Term, eyes_mm, trial_points_mm
from oculet.calibration.priors import NOISE_DEG, NOISE_WEIGHT, Mountings, Person, likely_mountings, likely_person
from oculet.geometry.directions import Floats, direction_from_angles
from oculet.geometry.screen import CameraPose

STEPS = 4
REWEIGHTINGS = 4
# Degrees of freedom of the Student's t that errors are taken to follow, so that one bad target cannot bend the fit.
TAIL_WEIGHT = 4.0
# Gaze with errors this many times smaller than expected is not from a webcam, and the expectation gives way.
CLEAN_RATIO = 2.0

_POSE = 6
_PROBE = 1e-3


class _Evidence(NamedTuple):
    """Means over each target's frames. `features` start with a 1, for the offset."""

    gaze_deg: Floats
    features: Floats
    eyes_mm: Floats
    targets_mm: Floats


class _Linear(NamedTuple):
    """For each mounting, `design` (mountings, targets, 2, parameters) @ parameters should equal `wanted`.

    Parameters count prior standard deviations from the prior mean. Errors are those on the screen, as rough degrees:
    true angles would shrink as the fit moved the screen away, and reward it for that.
    """

    design: Floats
    wanted: Floats


def fit_hybrid(looks: Looks, desk: Desk, subsets: list[Mask]) -> list[RayMapping]:
    """A mapping for each mask of targets. The first mask holds all the others."""
    seen, columns = subsets[0], looks.columns
    sight = sight_deg(columns.__getitem__)
    cues = {
        name: cue.formula(columns.__getitem__, sight) for name, cue in CUES.items() if set(cue.columns) <= set(columns)
    }
    known = {name: cue[looks.usable & np.isfinite(cue)] for name, cue in cues.items()}
    centres = {name: float(values.mean()) for name, values in known.items() if len(values)}
    per_frame = (
        np.stack([columns["yaw_deg"], columns["pitch_deg"]], axis=1),
        np.nan_to_num(np.column_stack([np.ones(len(looks.usable)), *(cues[name] - centres[name] for name in centres)])),
        eyes_mm(columns),
        desk.screen.to_mm(looks.shown_px),
    )
    evidence = _Evidence(*(looks.means(values)[seen] for values in per_frame))
    person = likely_person(centres)
    mountings = likely_mountings(desk, evidence.eyes_mm.mean(axis=0))
    trust = _trust(looks, seen)

    parameters = np.zeros((len(mountings.chances), _POSE + len(person.modes)))
    for step in range(STEPS):
        linear = _linearise(evidence, mountings, person, parameters)
        if step < STEPS - 1:
            parameters = _solve(linear, trust, mountings)[0]

    mappings = []
    for subset in subsets:
        rows = subset[seen]
        parameters, best = _solve(_Linear(linear.design[:, rows], linear.wanted[:, rows]), trust[rows], mountings)
        pose = mountings.means[best] + mountings.sds[best] * parameters[best, :_POSE]
        offset, *weights = map(tuple, person.weights(parameters[best, _POSE:]).tolist())
        terms = tuple(Term(*term) for term in zip(centres, centres.values(), weights, strict=True))
        mappings.append(RayMapping(CameraPose(*pose.tolist()), offset, terms))
    return mappings


def _trust(looks: Looks, seen: Mask) -> Floats:
    """How much each target counts, as a column. Visits to one place repeat much of the same error."""
    places = looks.places[seen]
    return 1 / np.sqrt(np.bincount(places)[places, None])


def _linearise(evidence: _Evidence, mountings: Mountings, person: Person, parameters: Floats) -> _Linear:
    """Slopes come from nudging each part of the pose, and each gaze angle."""
    nudges = np.vstack([np.zeros(_POSE + 2), _PROBE * np.eye(_POSE + 2)])
    poses = mountings.means[:, None] + mountings.sds[:, None] * (parameters[:, None, :_POSE] + nudges[:, :_POSE])
    gaze_deg = evidence.gaze_deg + evidence.features @ person.weights(parameters[:, _POSE:])
    gaze_rad = np.radians(gaze_deg[:, None] + nudges[:, None, _POSE:])
    points_mm = trial_points_mm(poses, evidence.eyes_mm, direction_from_angles(gaze_rad[..., 1], gaze_rad[..., 0]))
    misses = np.degrees((points_mm - evidence.targets_mm) / np.linalg.norm(evidence.eyes_mm, axis=1, keepdims=True))
    slopes = np.moveaxis(misses[:, 1:] - misses[:, :1], 1, -1) / _PROBE
    personal = slopes[..., _POSE:] @ (evidence.features @ person.modes).transpose(1, 2, 0)
    design = np.concatenate([slopes[..., :_POSE], personal], axis=-1)
    return _Linear(design, np.einsum("mtap,mp->mta", design, parameters) - misses[:, 0])


def _solve(linear: _Linear, trust: Floats, mountings: Mountings) -> tuple[Floats, int]:
    """Each mounting's most probable parameters, and the most probable mounting.

    Expectation-maximisation learns the noise on each axis and a weight for each target. All mountings share them, so
    that their evidence can be compared.
    """
    count, targets, _, size = linear.design.shape
    design, wanted = linear.design.reshape(count, -1, size), linear.wanted.reshape(count, -1)
    variance = np.square(NOISE_DEG)
    inlier = np.ones((targets, 1))
    for _ in range(REWEIGHTINGS):
        weights = (trust * inlier / variance).ravel()
        weighted = design.transpose(0, 2, 1) * weights
        precision = weighted @ design + np.eye(size)
        parameters = np.linalg.solve(precision, weighted @ wanted[..., None])
        misses = wanted - (design @ parameters)[..., 0]
        costs = misses**2 @ weights + np.sum(parameters**2, axis=(1, 2)) + np.linalg.slogdet(precision)[1]
        best = int(np.argmin(costs - 2 * np.log(mountings.chances)))
        doubt = np.sum(design[best] @ np.linalg.inv(precision[best]) * design[best], axis=1)
        squares = (misses[best] ** 2 + doubt).reshape(targets, 2)
        inlier = (TAIL_WEIGHT + 2) / (TAIL_WEIGHT + np.sum(squares / variance, axis=1, keepdims=True))
        seen = np.sum(trust * inlier * squares, axis=0)
        expected = np.minimum(np.square(NOISE_DEG), CLEAN_RATIO**2 * seen / trust.sum())
        variance = (NOISE_WEIGHT * expected + seen) / (NOISE_WEIGHT + trust.sum())
    return np.asarray(parameters[..., 0], np.float64), best
