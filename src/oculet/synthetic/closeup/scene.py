"""One eye in front of one camera, drawn at any moment, with the truth about its pupil."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oculet.geometry.ellipse import Ellipse
from oculet.synthetic.closeup.anatomy import Eye
from oculet.synthetic.closeup.canvas import Canvas, Random, View
from oculet.synthetic.closeup.eyeball import Eyeball
from oculet.synthetic.closeup.lids import Lids
from oculet.synthetic.closeup.motion import Behaviour
from oculet.synthetic.closeup.sensor import Sensor
from oculet.synthetic.closeup.surround import draw_foreground, draw_head


class RenderedEye(NamedTuple):
    """A grey picture, its whole pupil, and the pupil's visible part as coverage from 0 to 255."""

    image: NDArray[np.uint8]
    time_s: float
    pupil: Ellipse
    mask: NDArray[np.uint8]

    @property
    def area_px2(self) -> float:
        return float(self.mask.sum()) / 255

    @property
    def visible_share(self) -> float:
        return min(self.area_px2 / self.pupil.area_px2, 1.0)


class Scene:
    """`rng` settles what the arguments leave open: textures, lashes, lights and noise."""

    def __init__(self, rng: Random, eye: Eye, view: View, sensor: Sensor) -> None:
        self.eye, self.view, self.sensor = eye, view, sensor
        self._rng = rng
        self._canvas = canvas = Canvas(view)
        self._ball = Eyeball(rng, eye, canvas)
        self._lids = Lids(rng, eye, canvas, draw_head(rng, eye, canvas))
        self._factor, self._glare = draw_foreground(rng, eye, canvas)

    def render(self, behaviour: Behaviour, time_s: float, fps: float) -> RenderedEye:
        """The frame whose exposure is centred on `time_s`."""
        eye, half_s = self.eye, self.sensor.shutter / fps / 2
        before, state, after = (behaviour.at(time_s + offset_s) for offset_s in (-half_s, 0, half_s))
        ball, glints, pupil = self._ball.draw(state)
        if before[:2] != after[:2]:
            travel = eye.iris(after).centre - eye.iris(before).centre
            ball, glints = self._canvas.smear(ball, travel), self._canvas.smear(glints, travel / 2)
        light, opening = self._lids.draw(state, ball, glints, abs(eye.lids(after)[0] - eye.lids(before)[0]))
        image = self.sensor.capture(self._rng, light * self._factor + self._glare)
        mask = (pupil * opening * 255 + 0.5).astype(np.uint8)
        return RenderedEye(image, time_s, eye.pupil(state).seen_in(self.view), mask)
