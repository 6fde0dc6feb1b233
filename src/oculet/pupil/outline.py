"""Following a plain pupil by its edge alone, which costs a quarter of the autoencoder.

While every part of the edge stays as clear as when the autoencoder last saw the whole pupil, the edge fit settles
the ellipse whatever it starts from. So the last ellipse serves as the start, under a prior too weak to smooth.
"""

from math import hypot, sqrt

import numpy as np

from oculet.geometry.ellipse import Ellipse
from oculet.images import Image
from oculet.pupil.crop import CROP_PX, MAP_PX, PUPIL_IN_CROP_PX, RecentCuts, Window
from oculet.pupil.edge import EdgeFit, EdgeFitter, ShapePrior, prior_spread, shape_of
from oculet.pupil.segmenter import Reading
from oculet.runtime import Model

_MAX_FRAMES = 30  # between two readings by the autoencoder
_MIN_SHARE, _MIN_CONFIDENCE, _MIN_TRUST = 0.9, 0.85, 60_000
_CLEAR_TRUST = 250_000
_TRUST_KEPT, _MAX_LEAN = 0.7, 0.2
_WEAK_SPREAD = 0.15
_SETTLED = 0.1
_MAX_GROWTH = 0.06
_MAX_DRIFT_PX = 5
_MAP_STEPS = np.arange(MAP_PX, dtype=np.float32)
_LOGITS_PER_PX = 7


class Outline:
    def __init__(self, model: Model, cuts: RecentCuts) -> None:
        self._fitter, self._cuts = EdgeFitter(model), cuts
        self.forget()

    def forget(self) -> None:
        self._frames_left = 0
        self._plain: Ellipse | None = None  # the pupil when it was last in full view

    def correct(self, reading: Reading) -> Reading:
        """The autoencoder's reading with its ellipse on the edge. If it is plain, `follow` goes on from it."""
        window, rough, _, pupil_chance, closed_chance, expected_iou, logits, crop, _ = reading
        assert crop is not None
        # The autoencoder can only guess at what a lid hides.
        spread = prior_spread(expected_iou) + 0.4 * (1 - reading.visible_share)
        shape = self._shape_for(reading)
        fit = self._fitter.fit(crop, window.ellipse_in(rough, CROP_PX), spread, shape)
        # The edge network leans towards the outline that it is shown, so an arc takes a few rounds to settle.
        for _ in range(4 if shape else 0):
            if fit.step < 0.004:
                break
            fit = self._fitter.fit(crop, fit.ellipse, spread, shape)
        ellipse, share = window.ellipse_out(fit.ellipse, CROP_PX), reading.visible_share
        plain = share > _MIN_SHARE and reading.confidence > _MIN_CONFIDENCE and fit.trust > _MIN_TRUST
        self._frames_left = _MAX_FRAMES if plain else 0
        if plain:
            self._plain = ellipse
        # On rendered eyes, a clear edge halves the autoencoder's error.
        expected_iou = 1 - (1 - expected_iou) * (1 - 0.5 * min(fit.trust / _CLEAR_TRUST, 1) * share**2)
        if share > _MIN_SHARE:
            area_px2, drawn = share * ellipse.area_px2, window.ellipse_in(rough, MAP_PX)
        else:  # the lid stays where it is, so the map is trimmed to the new outline and not moved with it
            inside_px = window.ellipse_in(ellipse, MAP_PX).distance_px(_MAP_STEPS, _MAP_STEPS[:, None])
            logits, drawn = np.minimum(logits, _LOGITS_PER_PX * inside_px), None
            area_px2 = float(np.tanh(logits / 2).mean() + 1) / 2 * window.side_px**2
        self._reference, self._share, self._window, self._ellipse = fit, share, window, ellipse
        self._reading = Reading(
            window, ellipse, area_px2, pupil_chance, closed_chance, expected_iou, logits, crop, drawn
        )
        return self._reading

    def follow(self, image: Image) -> Reading | None:
        """The next frame's reading, or None if that needs the autoencoder."""
        if not self._frames_left:
            return None
        self._frames_left -= 1
        window = self._window
        start = window.ellipse_in(self._ellipse, CROP_PX)
        middle = (CROP_PX - 1) / 2
        if max(abs(start[0] - middle), abs(start[1] - middle), 1.5 * abs(start[2] - PUPIL_IN_CROP_PX)) > _MAX_DRIFT_PX:
            self._window = window = Window.around(*self._ellipse[:3])
            start = window.ellipse_in(self._ellipse, CROP_PX)
        crop = self._cuts.cut(image, window)
        fit = self._fitter.fit(crop, start, _WEAK_SPREAD)
        for _ in range(2):
            if fit.step < _SETTLED:
                break
            fit = self._fitter.fit(crop, fit.ellipse, _WEAK_SPREAD)
        if not (fit.step < _SETTLED and abs(fit.ellipse[2] / start[2] - 1) < _MAX_GROWTH and self._is_as_clear(fit)):
            self._frames_left = 0
            return None
        self._ellipse = self._plain = ellipse = window.ellipse_out(fit.ellipse, CROP_PX)
        _, _, _, pupil_chance, closed_chance, expected_iou, logits, _, drawn = self._reading
        expected_iou = 1 - (1 - expected_iou) * sqrt(self._reference.trust / fit.trust)
        area_px2 = self._share * ellipse.area_px2
        return Reading(window, ellipse, area_px2, pupil_chance, closed_chance, expected_iou, logits, crop, drawn)

    def _shape_for(self, reading: Reading) -> ShapePrior | None:
        """An arc says little about the hidden side. The shape seen before at about this place says more."""
        if reading.visible_share > _MIN_SHARE:
            return None
        x_px, y_px, major_px, minor_px, _ = reading.ellipse
        if self._plain:
            moved = hypot(x_px - self._plain.x_px, y_px - self._plain.y_px) / major_px
            return ShapePrior(*shape_of(self._plain), 0.006 + 0.04 * moved)
        return ShapePrior(0, 0, 0.018) if minor_px > 0.82 * major_px else None

    def _is_as_clear(self, fit: EdgeFit) -> bool:
        """A lid takes away the rays of one side: less trust in all, and what is left leans the other way."""
        reference = self._reference
        lean = hypot(fit.lean_x - reference.lean_x, fit.lean_y - reference.lean_y)
        return fit.trust > _TRUST_KEPT * reference.trust and lean < _MAX_LEAN
