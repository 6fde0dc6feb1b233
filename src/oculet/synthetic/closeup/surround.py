"""What lies around and in front of an eye: skin, fur, the rest of the head, glasses and the rig."""

import math

import numpy as np

from oculet.synthetic.closeup.anatomy import Eye
from oculet.synthetic.closeup.canvas import (
    Canvas,
    Layer,
    Random,
    between,
    bump,
    hairs,
    log_between,
    mix,
    noise_at,
    ramp,
)


def draw_head(rng: Random, eye: Eye, canvas: Canvas) -> Layer:
    """The head without its eye."""
    head = _rodent_head(rng, canvas) if eye.species == "rodent" else _human_face(rng, eye, canvas)
    return _speckled(rng, canvas, head) if eye.detail > 0.2 else head


def _speckled(rng: Random, canvas: Canvas, image: Layer) -> Layer:
    """Freckles, pores, dust and gaps in fur: dots that are not pupils."""
    if rng.random() > 0.4:
        return image
    size = log_between(rng, 1.5, 6) / canvas.scale
    dots = ramp((canvas.noise(rng, size, stretch=between(rng, 1, 1.6)) - between(rng, 1.7, 2.8)) * between(rng, 1, 4))
    return np.asarray(image * (1 + dots * (between(rng, 0.3, 2) if rng.random() < 0.3 else -between(rng, 0.2, 0.8))))


def _reach(canvas: Canvas) -> float:
    """How far from the eye the view extends."""
    corners = np.s_[:: max(canvas.shape[0] - 1, 1), :: max(canvas.shape[1] - 1, 1)]
    return float(np.hypot(canvas.u[corners], canvas.v[corners]).max())


def _human_face(rng: Random, eye: Eye, canvas: Canvas) -> Layer:
    detail = eye.detail
    relief = canvas.noise(rng, between(rng, 0.7, 2)) * between(rng, 0.03, 0.18)
    relief += canvas.noise(rng, 0.025, stretch=between(rng, 1, 3), fractal=True) * log_between(rng, 0.01, 0.1)
    relief -= bump(canvas.oval(rng.normal(0, 0.5), -0.15, 1.9, 1.1), 1) * between(rng, 0, 0.4)
    corner = canvas.oval(between(rng, 0.7, 1.4) * rng.choice((-1, 1)), rng.normal(0, 0.15), between(rng, 0.3, 1), 0.5)
    relief -= bump(corner, 1) * between(rng, 0, 0.85) ** 2
    bag = canvas.v - eye.lower_lid - between(rng, 0.2, 0.5) + np.square(canvas.u) * between(rng, 0.1, 0.4)
    relief -= bump(bag, log_between(rng, 0.04, 0.25)) * bump(canvas.u, 1.5) * between(rng, 0, 0.2)
    skin = np.exp(relief * detail)
    if rng.random() < 0.25 * detail:
        skin += ramp(canvas.noise(rng, 0.025) - 1.5) * ramp(relief * 6 + 0.5) * between(rng, 0.2, 1)
    if _reach(canvas) < 1.2 or detail < 0.2:
        return np.asarray(skin)

    brow = canvas.v + between(rng, 1.0, 1.7) - np.square(canvas.u - 0.2) * between(rng, 0.05, 0.25)
    strands = canvas.noise(rng, 0.025, stretch=8, angle_rad=rng.normal(0, 0.5))
    brow = bump(brow, between(rng, 0.2, 0.5)) * canvas.step(1.5 - np.abs(canvas.u), 0.8)
    skin *= 1 - ramp(brow * (1 + strands * 0.5)) * between(rng, 0.1, 0.8)
    if rng.random() < 0.4:
        mole = log_between(rng, 0.02, 0.1)
        skin *= 1 - bump(canvas.oval(*canvas.anywhere(rng), mole * 1.5, mole * 1.2), 1) * between(rng, 0.2, 0.6)
    if _reach(canvas) > 2.5:
        for u in (-1.5, -2.8):
            nostril = canvas.oval(u, between(rng, 2.7, 3.1), 0.45, between(rng, 0.15, 0.3), rng.normal(0, 0.4))
            skin *= 1 - canvas.step(1 - nostril, between(rng, 0.3, 1)) * between(rng, 0.4, 0.9)
    if rng.random() < 0.5:
        face = canvas.step(1 - canvas.oval(-2, 1, between(rng, 3.8, 5.5), between(rng, 4, 7)), between(rng, 0.02, 0.3))
        skin = mix(draw_clutter(rng, canvas), skin, face)
    return np.asarray(skin)


def _rodent_head(rng: Random, canvas: Canvas) -> Layer:
    heading_rad = rng.normal(0.3, 0.5) + math.pi * rng.integers(2)
    along, across = canvas.axes(0.0, 0.0, heading_rad)
    swell = canvas.noise(rng, between(rng, 0.8, 2.5))
    near = 1 / (1 + np.square(along) + np.square(across))
    # Fur parts around the eye, or fans out from it.
    flow = across * (1 - near * between(rng, -1.5, 1.2)) + swell * between(rng, 0.03, 0.2)
    hair = log_between(rng, 0.018, 0.08)
    drawn = max(hair, 1 / canvas.scale)
    strands = noise_at(along * (1 / (drawn * between(rng, 3, 12))), flow * (1 / drawn), rng.random())
    relief = strands * (log_between(rng, 0.08, 0.55) * math.sqrt(hair / drawn)) + swell * between(rng, 0.05, 0.45)
    relief += canvas.noise(rng, 0.06, stretch=2, angle_rad=heading_rad, fractal=True) * between(rng, 0.03, 0.25)
    relief += bump(canvas.oval(0, 0, 2.0, 1.6), 1) * rng.normal(0, 0.45)
    fur = np.exp(relief) * log_between(rng, 0.45, 1.2)
    if rng.random() < 0.4:
        fur += ramp(canvas.noise(rng, log_between(rng, 0.025, 0.07), stretch=1.5) + swell * 0.5 - 2) * 2
    if _reach(canvas) < 2.2:
        return np.asarray(fur)

    length = between(rng, 4, 7.5)
    towards = np.array([math.cos(heading_rad), math.sin(heading_rad)])
    snout = np.hypot((along - length * 0.8) / 2.6, across / 2)
    fur *= np.exp(across * rng.normal(0, 0.2)).clip(0.2, 4)
    fur *= 1 + bump(snout, 1) * between(rng, 0, 2.5)
    tip_u, tip_v = (towards * (length - 0.4)).tolist()
    nostril = canvas.oval(tip_u, tip_v, 0.35, between(rng, 0.1, 0.25), between(rng, 0, 3))
    fur *= 1 - bump(nostril, 1.3) * between(rng, 0, 0.8)
    girth = np.sqrt(np.maximum(length - along, 0)) * between(rng, 1.1, 2.0) - np.maximum(along - length, 0)
    outline = girth - np.abs(across - rng.normal(0, 0.7)) + strands * 0.06 + swell * 0.15 - 0.1
    head = np.maximum(canvas.step(outline, between(rng, 0.05, 0.5)), canvas.step(near - 0.25, 0.1))
    backdrop = draw_clutter(rng, canvas) ** between(rng, 0.05, 1) * log_between(rng, 0.06, 0.8)
    image = mix(backdrop, fur, head)
    count = int(rng.integers(10, 45))
    roots = towards * length * 0.75 + rng.normal(0, 0.6, (count, 2))
    whiskers = hairs(roots, rng.uniform(0, 2 * math.pi, count), rng.uniform(2, 8, count), rng.normal(0, 0.4, count))
    shade = log_between(rng, 0.7, 2.5) if rng.random() < 0.7 else 0.15
    return mix(image, shade, canvas.strokes(whiskers, log_between(rng, 0.015, 0.06)) * 0.8)


def draw_clutter(rng: Random, canvas: Canvas) -> Layer:
    """Things that are not eyes: a backdrop, or a whole picture with no eye in it."""
    extent = max(canvas.shape) / canvas.scale
    relief = canvas.noise(rng, extent * log_between(rng, 0.1, 0.8)) * between(rng, 0.05, 0.7)
    grain = canvas.noise(
        rng,
        extent * log_between(rng, 0.008, 0.08),
        stretch=log_between(rng, 1, 6),
        angle_rad=between(rng, 0, math.pi),
        fractal=rng.random() < 0.6,
    )
    image = np.exp(relief + grain * log_between(rng, 0.005, 0.5)) * 0.6
    for _ in range(rng.integers(6)):
        along, across = canvas.axes(*canvas.anywhere(rng), between(rng, 0, math.pi))
        size = extent * log_between(rng, 0.02, 0.4)
        kind = rng.random()
        if kind < 0.4:
            inside = np.minimum(size - np.abs(across), size * log_between(rng, 0.7, 20) - np.abs(along))
        elif kind < 0.65:
            inside = size * 0.4 - np.abs(across + np.square(along) * (rng.normal(0, 1.5) / extent))
        else:
            inside = (canvas.noise(rng, size + extent * 0.05, fractal=True) - between(rng, 0.3, 1.5)) * size
        alpha = canvas.step(inside, extent * log_between(rng, 0.003, 0.1))
        image = mix(image, log_between(rng, 0.03, 2.0), alpha * between(rng, 0.6, 1))
    return _speckled(rng, canvas, image)


def draw_foreground(rng: Random, eye: Eye, canvas: Canvas) -> tuple[Layer, Layer | float]:
    """What the light passes on its way to the camera, as a factor and an added glare."""
    along, _ = canvas.axes(0.0, 0.0, between(rng, 0, 2 * math.pi))
    factor = np.exp(np.tanh(along * log_between(rng, 0.2, 1.2)) * (eye.detail * abs(rng.normal(0, 0.4))))
    glare: Layer | float = 0.0
    if eye.detail < 0.2:
        return factor, glare
    if rng.random() < 0.25:  # the lens barrel, the rig or a dark border
        edge = between(rng, 1.1, 3.5)
        beyond = along - edge if rng.random() < 0.5 else canvas.oval(0, 0, 1, 1) - edge - 0.2
        factor *= 1 - canvas.step(beyond, log_between(rng, 0.01, 1.0)) * between(rng, 0.7, 1)
    if eye.species == "human" and rng.random() < 0.22:
        lens = canvas.oval(rng.normal(0, 0.3), rng.normal(0.1, 0.25), between(rng, 1.6, 2.2), between(rng, 1, 1.5))
        factor *= 1 - canvas.step(log_between(rng, 0.02, 0.12) - np.abs(lens - 1), 0.05) * between(rng, 0.4, 0.95)
        for _ in range(rng.integers(4)):
            size = log_between(rng, 0.04, 0.5)
            spot = canvas.oval(rng.normal(0, 0.6), rng.normal(0, 0.4), size, size * between(rng, 0.3, 1), rng.random())
            glare += canvas.step(1 - spot, between(rng, 0.1, 1)) * (log_between(rng, 0.3, 3) * min(1, 0.1 / size) ** 2)
    if rng.random() < 0.15:  # stray hairs and whiskers
        count = int(rng.integers(1, 6))
        angles_rad = rng.normal(between(rng, 0, 6.3), 0.3, count)
        roots = rng.normal(0, 0.6, (count, 2)) - 2 * np.stack([np.cos(angles_rad), np.sin(angles_rad)], axis=1)
        strands = canvas.strokes(hairs(roots, angles_rad, np.full(count, 4), rng.normal(0, 0.3, count)), 0.015)
        strands = canvas.soften(strands, log_between(rng, 0.01, 0.08))
        factor *= 1 - strands * 0.7
        glare += strands * between(rng, 0, 0.8)
    return factor, glare
