"""Noticing a clock that misbehaves. Times are reported as they are, never mended."""

JUMP_INTERVALS = 8
JUMP_AT_LEAST_S = 0.2


class ClockWatch:
    def __init__(self) -> None:
        self.backward: list[int] = []
        self.jumps: list[str] = []
        self._last_s: float | None = None
        self._usual_interval_s = float("inf")

    def see(self, time_s: float, index: int) -> None:
        last_s, self._last_s = self._last_s, time_s
        if last_s is None:
            return
        interval_s = time_s - last_s
        if interval_s <= 0:
            self.backward.append(index)
            return
        if interval_s > max(JUMP_AT_LEAST_S, JUMP_INTERVALS * self._usual_interval_s):
            self.jumps.append(f"{index} (by {interval_s:.3g} s)")
        # Follows a lasting change of rate within a few frames, but not one jump.
        self._usual_interval_s = min(interval_s, 2 * self._usual_interval_s)
