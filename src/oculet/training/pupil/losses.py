"""What the pupil networks are trained to minimise."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from oculet.pupil.crop import MAP_PX
from oculet.training.pupil.batches import LocatorBatch, SegmenterBatch
from oculet.training.pupil.networks import Locator, Segmenter

_DIRECTIONS = 12


def _outline(moments: Tensor) -> Tensor:
    """How far the ellipse reaches in each direction. As in the tracker, the area sets its size."""
    area = moments[:, :1] + 1e-6
    x, y, xx, xy, yy = (moments[:, 1:] / area).T[:, :, None]
    floor = 0.02 / MAP_PX**2
    xx, xy, yy = xx - x * x + floor, xy - x * y, yy - y * y + floor
    turn = torch.arange(_DIRECTIONS, device=moments.device) * (2 * math.pi / _DIRECTIONS)
    cos, sin = turn.cos(), turn.sin()
    spread = (xx * cos**2 + 2 * xy * cos * sin + yy * sin**2).clamp(min=floor)
    reach: Tensor = (
        x * cos + y * sin + (spread * area / math.pi / (xx * yy - xy * xy).clamp(min=floor**2).sqrt()).sqrt()
    )
    return reach


def segmenter_loss(network: Segmenter, batch: SegmenterBatch, device: torch.device) -> Tensor:
    crops, true_maps, classes = (tensor.to(device) for tensor in batch)
    maps, moments, verdict = network(crops)
    seen, closed = classes[:, 0], classes[:, 1]
    pixels = functional.binary_cross_entropy_with_logits(maps, true_maps, reduction="none").mean((2, 3))
    # Behind closed lids the whole pupil cannot be known.
    map_loss = (pixels[:, 0] + pixels[:, 1] * (1 - closed)).mean()

    truth = true_maps.flatten(2) @ network.basis
    area = truth[:, 1, 0] + 1e-4
    # Twice the outline's mean error over the radius is close to 1 - IoU.
    error = 2 * (_outline(moments[:, 1]) - _outline(truth[:, 1])).abs().mean(1) / (area / math.pi).sqrt()
    area_error = (moments[:, 0, 0] - truth[:, 0, 0]).abs() / area
    # The logarithm keeps hopeless pictures from drowning the last hundredths on good ones.
    fit_loss = (seen * ((error + 0.05).log() + 0.25 * (area_error + 0.05).log() - 1.25 * math.log(0.05))).mean()

    expected = verdict[:, 3].clamp(-6, 1)
    doubt_loss = (seen * (error.detach().clamp(max=1) * (-expected).exp() + expected + 3)).mean()
    loss: Tensor = 8 * map_loss + fit_loss + 1.5 * functional.cross_entropy(verdict[:, :3], classes) + 0.1 * doubt_loss
    return loss


def locator_loss(network: Locator, batch: LocatorBatch, device: torch.device) -> Tensor:
    pictures, truth = (tensor.to(device) for tensor in batch)
    cells = network(pictures)
    heat = functional.binary_cross_entropy_with_logits(cells[:, :2], truth[:, :2], reduction="none").sum((2, 3))
    weights = truth[:, 0] + 0.15 * truth[:, 1]
    weights = weights / weights.sum((1, 2), keepdim=True).clamp(min=2.5)
    errors = (cells[:, 2:] - truth[:, 2:]).abs()
    offset = (errors[:, 0] + errors[:, 1]) / (truth[:, 4].exp() + 1)
    fit = (weights * (2 * offset + 2 * errors[:, 2])).sum((1, 2))
    loss: Tensor = (0.5 * heat[:, 0] + 0.06 * heat[:, 1] + fit).mean()
    return loss
