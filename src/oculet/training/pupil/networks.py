"""The two pupil networks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from oculet.pupil.crop import CONTEXT_FRAMES, CROP_PX, MAP_PX


def block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    """Convolution, batch norm and ReLU. An even kernel with stride 2 keeps the grid centred."""
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


def moment_basis() -> Tensor:
    """1, x, y, xx, xy and yy for each pixel of a map, measured from the map's centre in units of its side."""
    steps = (torch.arange(MAP_PX) + 0.5) / MAP_PX - 0.5
    y, x = torch.meshgrid(steps, steps, indexing="ij")
    return torch.stack([torch.ones_like(x), x, y, x * x, x * y, y * y], dim=-1).reshape(-1, 6) / MAP_PX**2


class Segmenter(nn.Module):
    """The autoencoder: a stack of crops in, the centre frame's pupil out.

    It returns `maps` (batch, 2, 32, 32), the logits of the visible part and of the whole pupil; `moments`
    (batch, 2, 6), their sums over `moment_basis`; and `verdict` (batch, 4), the logits of pupil, closed eye and
    neither, then the logarithm of the expected 1 - IoU.
    """

    basis: Tensor

    def __init__(self, frames: int = CONTEXT_FRAMES) -> None:
        super().__init__()
        self.frames = frames
        self.down16 = nn.Sequential(block(frames, 16, 4, 2), block(16, 24, 3, 2))
        self.down8 = block(24, 32, 3, 2)
        self.down4 = nn.Sequential(block(32, 48, 3, 2), block(48, 48), block(48, 48))
        self.lift4 = block(48, 32, 1)
        self.up8 = nn.Sequential(block(32, 32), block(32, 24, 1))
        self.up16 = block(24, 16)
        self.to_maps = nn.Conv2d(16, 8, 1)
        self.judge = nn.Sequential(nn.Flatten(), nn.Linear(48 * (CROP_PX // 16) ** 2, 48), nn.ReLU(), nn.Linear(48, 4))
        self.register_buffer("basis", moment_basis())
        nn.init.constant_(self.to_maps.get_parameter("bias"), -2)

    def with_frames(self, frames: int) -> "Segmenter":
        """A network for another number of frames that answers a still as this one does."""
        if frames == self.frames:
            return self
        weights, network = self.state_dict(), Segmenter(frames)
        stem = weights["down16.0.0.weight"].sum(dim=1, keepdim=True) / frames
        network.load_state_dict({**weights, "down16.0.0.weight": stem.expand(-1, frames, -1, -1)})
        return network

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        at16 = self.down16(crops)
        at8 = self.down8(at16)
        at4 = self.down4(at8)
        at8 = self.up8(at8 + _doubled(self.lift4(at4)))
        maps = functional.pixel_shuffle(self.to_maps(self.up16(at16 + _doubled(at8))), 2)
        return maps, maps.sigmoid().reshape(-1, 2, MAP_PX**2) @ self.basis, self.judge(at4)


class Locator(nn.Module):
    """Finds pupils of 3 to 40 px in a picture whose sides are multiples of 16.

    For each 4x4 cell it returns the logits of a pupil and of a closed eye, the offset in cells from the cell's
    centre to the pupil's, and the logarithm of the major axis in cells.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down4 = nn.Sequential(block(1, 8, 4, 2), block(8, 24, 3, 2))
        self.down8 = nn.Sequential(block(24, 40, 3, 2), block(40, 40))
        self.down16 = nn.Sequential(block(40, 64, 3, 2), block(64, 64), block(64, 40, 1))
        self.up8 = nn.Sequential(block(40, 40), block(40, 24, 1))
        self.up4 = block(24, 16)
        self.to_cells = nn.Conv2d(16, 5, 1)
        with torch.no_grad():
            self.to_cells.get_parameter("bias")[:2] = -5

    def forward(self, picture: Tensor) -> Tensor:
        at4 = self.down4(picture)
        at8 = self.down8(at4)
        at8 = self.up8(at8 + _doubled(self.down16(at8)))
        cells: Tensor = self.to_cells(self.up4(at4 + _doubled(at8)))
        return cells
