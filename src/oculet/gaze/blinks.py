"""Tells the whole of a blink from the lids' movement.

In one picture, a half-shut eye is much like an eye that looks down. In time they differ: a blink is faster, goes
further and comes back.
"""

import math
from collections import deque

# A blink starts when the lids lose a share of their recent opening: more in one step than most saccades take,
STEP_S, STEP_LEFT = 0.05, 0.75
# or more in all than a look down takes, or somewhat less while the network suspects a blink.
RECENT_S, DEEP_LEFT, SUSPECT_LEFT, SUSPECT_CLOSED = 0.2, 0.55, 0.8, 0.1
# It ends when the lids are back, or this long after they were last shut or still falling,
BACK, REOPENING_S = 0.85, 0.2
# or once they rest for this long on an open eye, which makes it a large look down.
RESTING_S = 0.09
# A smaller change in openness is noise.
MOVED = 0.03


class BlinkGate:
    def __init__(self) -> None:
        self._recent: deque[tuple[float, float]] = deque(maxlen=256)
        self._blinking = False
        self._before = self._lowest = self._resting = 0.0
        self._shut_s = self._moved_s = -math.inf

    def blinking(self, time_s: float, openness: float, closed: float) -> bool:
        """`closed` is the network's probability that the eyes are shut."""
        if closed > SUSPECT_CLOSED or abs(openness - self._resting) > MOVED:
            self._moved_s, self._resting = time_s, openness
        if self._blinking:
            if closed >= 0.5 or openness < self._lowest - MOVED:
                self._shut_s, self._lowest = time_s, min(openness, self._lowest)
            self._blinking = closed >= 0.5 or (
                openness <= BACK * self._before
                and 0 <= time_s - self._shut_s <= REOPENING_S
                and time_s - self._moved_s < RESTING_S
            )
        elif self._starts(time_s, openness, closed):
            self._blinking, self._shut_s, self._lowest = True, time_s, openness
            self._recent.clear()
        if not self._blinking:
            self._recent.append((time_s, openness))
        return self._blinking

    def _starts(self, time_s: float, openness: float, closed: float) -> bool:
        recent = self._recent
        while recent and not 0 < time_s - recent[0][0] <= RECENT_S:
            recent.popleft()
        self._before = max((value for _, value in recent), default=0.0)
        just_before = max((value for then_s, value in recent if time_s - then_s <= STEP_S), default=0.0)
        left = SUSPECT_LEFT if closed > SUSPECT_CLOSED else DEEP_LEFT
        return closed >= 0.5 or openness < max(left * self._before, STEP_LEFT * just_before)
