"""The eye network: one normalised crop and the head's angles in, gaze and how far to trust it out."""

import torch
from torch import nn

from oculet.gaze.normalise import CropSpec

OUTPUTS = ("pitch_rad", "yaw_rad", "pitch_sigma_rad", "yaw_sigma_rad", "closed", "openness", "hidden")
CHANNELS = (16, 32, 32, 64, 64, 96)
_STRIDES = (2, 2, 1, 2, 1, 2)
_FEATURES = 128
_FLATTEST_CROP = 3.0  # grey levels; flatter crops are not stretched into noise


class EyeNetwork(nn.Module):
    """Six convolutions and a dense head. `forward` gives OUTPUTS, for crops (N, H, W, C) in 0 to 255."""

    def __init__(self, spec: CropSpec, channels: tuple[int, ...] = CHANNELS) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        before, height, width = 3 if spec.colour else 1, spec.height_px, spec.width_px
        for count, stride in zip(channels, _STRIDES, strict=True):
            kernel = 3 if layers else 4
            layers += [nn.Conv2d(before, count, kernel, stride, 1, bias=False), nn.BatchNorm2d(count), nn.ReLU(True)]
            before, height, width = count, (height + 2 - kernel) // stride + 1, (width + 2 - kernel) // stride + 1
        self.trunk = nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.from_image = nn.Linear(before * height * width, _FEATURES)
        self.from_head = nn.Linear(3, _FEATURES, bias=False)
        self.dense = nn.Sequential(nn.BatchNorm1d(_FEATURES), nn.ReLU(), nn.Linear(_FEATURES, _FEATURES), nn.ReLU())
        self.out = nn.Linear(_FEATURES, len(OUTPUTS))

    def raw(self, crops: torch.Tensor, head: torch.Tensor) -> torch.Tensor:
        """OUTPUTS with the sigmas as logarithms and the probabilities as logits."""
        # Each channel is standardised alone, so that a blue reflection does not drown the red channel.
        planes = nn.functional.instance_norm(crops.permute(0, 3, 1, 2).contiguous(), eps=_FLATTEST_CROP**2)
        if self.training:  # much faster on a CPU, but not exportable
            planes = planes.contiguous(memory_format=torch.channels_last)
        features = self.from_image(self.trunk(planes).permute(0, 2, 3, 1).flatten(1)) + self.from_head(head * 4)
        raw: torch.Tensor = self.out(self.dense(features))
        return raw * raw.new_tensor([0.25, 0.25, 1, 1, 3, 0.5, 3]) + raw.new_tensor([0, 0, -2.5, -2.5, -3, 0.8, -3])

    def forward(self, crops: torch.Tensor, head: torch.Tensor) -> torch.Tensor:
        gaze, log_sigma, closed, openness, hidden = self.raw(crops, head).split([2, 2, 1, 1, 1], dim=1)
        return torch.cat([gaze, log_sigma.exp(), closed.sigmoid(), openness.relu(), hidden.sigmoid()], dim=1)
