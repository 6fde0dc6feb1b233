"""The paper's networks. It gives no layers or sizes, so these are the plainest that fit its words."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from oculet.training.pupil.networks import block


def _standardised(stacks: Tensor) -> Tensor:
    centred = stacks - stacks.mean((1, 2, 3), keepdim=True)
    planes: Tensor = centred / (centred.abs().mean((1, 2, 3), keepdim=True) + 2)
    return planes.contiguous(memory_format=torch.channels_last)


def _up(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.ConvTranspose2d(inputs, outputs, 4, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def _verdict(channels: int) -> nn.Sequential:
    return nn.Sequential(block(channels, channels, 3, 2), nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(channels, 1))


class Autoencoder(nn.Module):
    """Three halvings, one key convolution, and three doublings, with no skips. Sides are multiples of 8."""

    def __init__(self, frames: int, channels: int, kernel: int) -> None:
        super().__init__()
        narrow, middle, wide = channels, 2 * channels, 4 * channels
        halvings = block(frames, narrow, 4, 2), block(narrow, middle, 4, 2), block(middle, wide, 4, 2)
        self.encoder = nn.Sequential(*halvings, block(wide, wide, kernel))
        to_mask = nn.Conv2d(narrow, 4, 3, padding=1)
        nn.init.constant_(to_mask.get_parameter("bias"), -3)
        self.decoder = nn.Sequential(_up(wide, middle), _up(middle, narrow), to_mask, nn.PixelShuffle(2))

    def forward(self, stacks: Tensor) -> Tensor:
        logits: Tensor = self.decoder(self.encoder(_standardised(stacks)))
        return logits


class TwoStage(nn.Module):
    """A classifier of visibility on the frames and on the mask that a finished autoencoder gives for them."""

    def __init__(self, segmenter: Autoencoder, frames: int, channels: int) -> None:
        super().__init__()
        self.segmenter = segmenter.requires_grad_(False)
        widths = frames + 1, channels, 2 * channels, 4 * channels
        halvings = (block(before, after, 4, 2) for before, after in pairwise(widths))
        self.classifier = nn.Sequential(*halvings, _verdict(widths[-1]))

    def forward(self, stacks: Tensor) -> Tensor:
        mask = self.segmenter.eval()(stacks).sigmoid()
        logits: Tensor = self.classifier(torch.cat([_standardised(stacks), mask], 1))[:, 0]
        return logits


class Joint(nn.Module):
    """A classifier of visibility on the encoder, trained together with the autoencoder."""

    def __init__(self, frames: int, channels: int, kernel: int) -> None:
        super().__init__()
        self.autoencoder, self.classifier = Autoencoder(frames, channels, kernel), _verdict(4 * channels)

    def both(self, stacks: Tensor) -> tuple[Tensor, Tensor]:
        code = self.autoencoder.encoder(_standardised(stacks))
        return self.autoencoder.decoder(code), self.classifier(code)[:, 0]

    def forward(self, stacks: Tensor) -> Tensor:
        return self.both(stacks)[1]
