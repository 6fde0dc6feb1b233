"""How an eye moves over time: saccades, blinks and changes of pupil size."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from oculet.synthetic.closeup.anatomy import EyeState, Species
from oculet.synthetic.closeup.canvas import Random, between, log_between


def _ease(progress: float) -> float:
    progress = min(max(progress, 0.0), 1.0)
    return progress * progress * (3 - 2 * progress)


class Saccade(NamedTuple):
    start_s: float
    u_rad: float
    v_rad: float

    @property
    def duration_s(self) -> float:
        """Larger saccades take longer."""
        return 0.021 + 0.0022 * math.degrees(math.hypot(self.u_rad, self.v_rad))


class Blink(NamedTuple):
    start_s: float
    duration_s: float = 0.25
    depth: float = 1.0

    def closure(self, time_s: float) -> float:
        """The lid falls about twice as fast as it rises."""
        progress = (time_s - self.start_s) / self.duration_s
        return self.depth * min(_ease(progress / 0.28), _ease((1 - progress) / 0.58))


class Reflex(NamedTuple):
    """A constriction to `remaining` of the diameter, and the slower recovery."""

    start_s: float
    remaining: float = 0.5
    constrict_s: float = 0.8
    recover_s: float = 3.0

    def factor(self, time_s: float) -> float:
        since_s = time_s - self.start_s
        depth = _ease(since_s / self.constrict_s) - _ease((since_s - self.constrict_s) / self.recover_s)
        return 1 - (1 - self.remaining) * depth


@dataclass(frozen=True)
class Behaviour:
    """A resting state and the events that change it."""

    rest: EyeState
    saccades: tuple[Saccade, ...] = ()
    blinks: tuple[Blink, ...] = ()
    reflexes: tuple[Reflex, ...] = ()

    def at(self, time_s: float) -> EyeState:
        u_rad, v_rad, dilation, closure = self.rest
        for saccade in self.saccades:
            done = _ease((time_s - saccade.start_s) / saccade.duration_s)
            u_rad, v_rad = u_rad + done * saccade.u_rad, v_rad + done * saccade.v_rad
        for reflex in self.reflexes:
            dilation *= reflex.factor(time_s)
        for blink in self.blinks:
            closure += (1 - closure) * blink.closure(time_s)
        return EyeState(u_rad, v_rad, dilation, closure)


def random_state(rng: Random, species: Species) -> EyeState:
    """An open or narrowed eye, looking anywhere."""
    closure = between(rng, 0.1, 0.75) if rng.random() < 0.22 else 0.0
    if species == "rodent":
        dilation = log_between(rng, 0.07, 0.6) if rng.random() < 0.7 else between(rng, 0.5, 0.92)
        return EyeState(rng.normal(0, 0.28), rng.normal(0, 0.22), dilation, closure)
    u_rad = rng.normal(0, 0.3) if rng.random() < 0.7 else between(rng, 0.5, 1.3) * rng.choice((-1, 1))
    return EyeState(u_rad, min(max(rng.normal(0, 0.27), -0.8), 0.8), log_between(rng, 0.16, 0.76), closure)


def random_moment(rng: Random, species: Species, *, blink_chance: float, frame_s: float = 0.0) -> Behaviour:
    """Behaviour around time 0, with far more blinks and saccades under way than in life."""
    rest = random_state(rng, species)
    saccades, blinks = [], []
    if rng.random() < 0.4:
        size_rad = log_between(rng, 0.02, 0.5) * (0.5 if species == "rodent" else 1)
        saccade = Saccade(0, rng.normal(0, size_rad * 0.7) - size_rad * rest.gaze_u_rad, rng.normal(0, size_rad / 2))
        saccades.append(saccade._replace(start_s=between(rng, -saccade.duration_s - 2 * frame_s, 2 * frame_s)))
    if rng.random() < blink_chance:
        duration_s = log_between(rng, 0.08, 0.6)
        depth = 1.0 if rng.random() < 0.8 else between(rng, 0.4, 1)
        blinks.append(Blink(between(rng, -0.9 * duration_s - frame_s / 2, frame_s / 2), duration_s, depth))
    reflexes = [Reflex(between(rng, -1, 0), between(rng, 0.4, 1), between(rng, 0.4, 1))] if rng.random() < 0.25 else []
    return Behaviour(rest, tuple(saccades), tuple(blinks), tuple(reflexes))
