"""Rendered sources, for trying oculet without a camera."""

import random
from math import inf, isfinite
from threading import Event

from oculet.errors import OculetError
from oculet.geometry.screen import Screen
from oculet.live.feeds import Feed, Frames
from oculet.samples.frame import Frame

DEFAULT_FPS = 30.0
MAX_FPS = 1000.0
DEFAULT_SCREEN = Screen(1920, 1080, 344, 194)
# How long the participant stays on a point that is no longer a target.
LINGER_S = 2.5


class _Rendered(Feed):
    """Draws a frame at each tick that it is in time for, so a slow machine skips frame numbers."""

    def __init__(self, fps: float | None) -> None:
        super().__init__("simulated", "simulated")
        self._fps = DEFAULT_FPS if fps is None else fps
        if not 0 < self._fps <= MAX_FPS:
            raise OculetError(f"the simulated frame rate must be above 0 and at most {MAX_FPS:g}, not {fps}")

    def frames(self, stop: Event) -> Frames:
        index = 0
        while not stop.wait(max(index / self._fps - self._elapsed_s(), 0)):
            index = max(index, int(self._elapsed_s() * self._fps))
            yield Frame(self._draw(index / self._fps).image, index / self._fps, index)
            index += 1

    def _draw(self, time_s: float) -> Frame:
        raise NotImplementedError


class SimulatedFace(_Rendered):
    """Looks at each target, and otherwise around the screen. It blinks every few seconds."""

    def __init__(self, screen: Screen, fps: float | None) -> None:
        from oculet.synthetic.heads.participant import SimulatedParticipant

        self.participant = SimulatedParticipant(screen)
        self._random = random.Random(0)
        self._wander_s, self._blink_s = 1.0, 2.0
        super().__init__(fps)

    def sit_at(self, screen: Screen) -> None:
        if screen != self.participant.screen:
            self.participant = type(self.participant)(screen)

    def look_at(self, x_px: float, y_px: float, *, briefly: bool = False) -> None:
        """Until told otherwise, unless `briefly`. NaN lets go."""
        self._wander_s = inf if isfinite(x_px) and not briefly else self._elapsed_s() + LINGER_S
        if isfinite(x_px + y_px):
            self.participant.look_at(x_px, y_px)

    def _draw(self, time_s: float) -> Frame:
        participant, between = self.participant, self._random.uniform
        if time_s >= self._wander_s:
            screen = participant.screen
            participant.look_at(between(0.1, 0.9) * screen.width_px, between(0.1, 0.9) * screen.height_px)
            self._wander_s = time_s + between(0.5, 1.5)
        if time_s >= self._blink_s:
            participant.blink()
            self._blink_s = time_s + between(3, 7)
        return participant.frame(time_s)


class SimulatedEye(_Rendered):
    """A close-up eye that glances about, blinks and reacts to a flash, over and over."""

    _PERIOD_S = 7.0

    def __init__(self, fps: float | None) -> None:
        from oculet.synthetic.closeup.anatomy import EyeState
        from oculet.synthetic.closeup.clips import plain_scene
        from oculet.synthetic.closeup.motion import Behaviour, Blink, Reflex, Saccade

        self._scene = plain_scene(width_px=384, height_px=288)
        saccades = (Saccade(0.6, 0.15, 0.03), Saccade(3.0, -0.35, -0.06), Saccade(5.6, 0.2, 0.03))
        reflex = Reflex(1.2, 0.55, 0.9, 4.5)
        self._behaviour = Behaviour(EyeState(0.0, 0.0, 0.5), saccades, (Blink(4.2, 0.35),), (reflex,))
        super().__init__(fps)

    def _draw(self, time_s: float) -> Frame:
        return Frame(self._scene.render(self._behaviour, time_s % self._PERIOD_S, self._fps).image)
