"""Averages gaze within a fixation, and starts afresh at a saccade."""

import math

MEMORY_S = 0.15
NOISE_MEMORY_S = 1.0
# A sample this many noise levels from the average is a saccade.
JUMP_SDS = 3.5
MIN_JUMP_DEG, FIRST_NOISE_DEG = 0.75, 0.5


class Smoother:
    """A causal filter. Old samples fade by the time that has passed, so frame rate and gaps need no setting."""

    def __init__(self) -> None:
        self._time_s = -math.inf
        self._weight = 0.0
        self._mean = self._last = (0.0, 0.0)
        self._noise_deg = (FIRST_NOISE_DEG, FIRST_NOISE_DEG)

    def update(self, time_s: float, pitch_deg: float, yaw_deg: float) -> tuple[float, float]:
        """Without a clock, or after a gap, this is the sample itself."""
        elapsed_s, angles = time_s - self._time_s, (pitch_deg, yaw_deg)
        if 0 < elapsed_s < NOISE_MEMORY_S:
            limits = [max(JUMP_SDS * noise, MIN_JUMP_DEG) for noise in self._noise_deg]
            jump = math.hypot((pitch_deg - self._mean[0]) / limits[0], (yaw_deg - self._mean[1]) / limits[1])
            self._weight *= math.exp(-elapsed_s / MEMORY_S) if jump < 1 else 0.0
            # Steps are clipped, so that saccades add little to the noise level; a normal step's mean is 1.13 SD.
            rate = -math.expm1(-elapsed_s / NOISE_MEMORY_S)
            pitch_noise, yaw_noise = (
                noise + rate * (min(abs(new - old), limit) / 1.13 - noise)
                for noise, new, old, limit in zip(self._noise_deg, angles, self._last, limits, strict=True)
            )
            self._noise_deg = (pitch_noise, yaw_noise)
        else:
            self._weight = 0.0
        self._weight += 1
        kept = 1 - 1 / self._weight
        self._mean = (pitch_deg + kept * (self._mean[0] - pitch_deg), yaw_deg + kept * (self._mean[1] - yaw_deg))
        self._time_s, self._last = time_s, angles
        return self._mean
