"""The eye network: one normalised crop and the head's angles in, gaze and how far to trust it out."""

import torch
from torch import nn

from oculet.gaze.normalise import CropSpec
from oculet.training.loop import hurried

OUTPUTS = ("pitch_rad", "yaw_rad", "pitch_sigma_rad", "yaw_sigma_rad", "closed", "openness", "hidden")
CHANNELS = (16, 32, 32, 64, 64, 96)
_STRIDES = (2, 2, 1, 2, 1, 2)
_FEATURES = 128
# Lens coatings reflect mostly blue and green, and blue is a webcam's noisiest channel.
GREY_FROM_RGB = (0.7, 0.3, 0.0)
_SURROUND_MM = 5.0
_FLATTEST = 0.015  # in log brightness; flatter places are not stretched into noise


class LocalContrast(nn.Module):
    """Two planes from a crop: its log brightness standardised as a whole, and against each pixel's surround.

    The second shows an eye in a dark socket, or under glare, as clearly as a well lit one.
    """

    down: torch.Tensor
    across: torch.Tensor

    def __init__(self, spec: CropSpec) -> None:
        super().__init__()
        for name, size in (("down", spec.height_px), ("across", spec.width_px)):
            places = torch.arange(size) * (spec.mm_per_px / _SURROUND_MM)
            weights = (-0.5 * (places[:, None] - places) ** 2).clamp(min=-30).softmax(dim=1)
            self.register_buffer(name, weights if name == "down" else weights.T.contiguous(), persistent=False)

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        grey = crops[..., 0]
        if crops.shape[3] == 3:
            grey = (crops.new_tensor([GREY_FROM_RGB]) @ crops.reshape(-1, 3).T).view(
                -1, len(self.down), len(self.across)
            )
        bright = (grey + 16).log()
        detail = bright - self.down @ bright @ self.across
        energy = self.down @ (detail * detail) @ self.across
        local = detail / (energy + (0.2 * energy.mean(dim=(1, 2), keepdim=True) + _FLATTEST**2)).sqrt()
        return torch.cat([nn.functional.instance_norm(bright[:, None], eps=_FLATTEST**2), local[:, None]], dim=1)


class EyeNetwork(nn.Module):
    """Six convolutions and a dense head. `forward` gives OUTPUTS, for crops (N, H, W, C) in 0 to 255."""

    def __init__(self, spec: CropSpec, channels: tuple[int, ...] = CHANNELS) -> None:
        super().__init__()
        self.spec, self.contrast = spec, LocalContrast(spec)
        layers: list[nn.Module] = []
        before, height, width = 2, spec.height_px, spec.width_px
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
        planes = self.contrast(crops)
        if self.training:  # much faster on a CPU, but not exportable
            planes = planes.contiguous(memory_format=torch.channels_last)
        with hurried(self, planes):
            maps = self.trunk(planes)
        features = self.from_image(maps.float().permute(0, 2, 3, 1).flatten(1)) + self.from_head(head * 4)
        raw: torch.Tensor = self.out(self.dense(features))
        return raw * raw.new_tensor([0.25, 0.25, 1, 1, 3, 0.5, 3]) + raw.new_tensor([0, 0, -2.5, -2.5, -3, 0.8, -3])

    def forward(self, crops: torch.Tensor, head: torch.Tensor) -> torch.Tensor:
        gaze, log_sigma, closed, openness, hidden = torch.split(self.raw(crops, head), [2, 2, 1, 1, 1], dim=1)
        return torch.cat([gaze, log_sigma.exp(), closed.sigmoid(), openness.relu(), hidden.sigmoid()], dim=1)
