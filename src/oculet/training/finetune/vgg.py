"""The network of Gudi, Li and van Gemert: VGG16 with batch norm, giving pitch and yaw."""

from pathlib import Path

from torch import Tensor, nn

from oculet.errors import OculetError
from oculet.files import check_input

HUB_REPOSITORY = "timm/vgg16_bn.tv_in1k"
STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))

_IMAGENET_MEAN, _IMAGENET_SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_MAX_WEIGHTS_BYTES = 1 << 30


class Vgg16(nn.Module):
    """The 13 convolutions, named as in torchvision and timm, then an average and one dense layer.

    Pooling rounds sizes up, or an input 18 px high would shrink to nothing.
    """

    def __init__(self, stages: tuple[tuple[int, int], ...] = STAGES) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        before = 3
        for channels, count in stages:
            for _ in range(count):
                layers += [nn.Conv2d(before, channels, 3, padding=1), nn.BatchNorm2d(channels), nn.ReLU(True)]
                before = channels
            layers.append(nn.MaxPool2d(2, ceil_mode=True))
        self.features = nn.Sequential(*layers)
        self.out = nn.Linear(before, 2)
        nn.init.normal_(self.out.weight, std=0.002)

    def forward(self, crops: Tensor, head: Tensor) -> Tensor:
        """RGB crops (N, H, W, 3) in 0 to 255. As in the paper, the head's pose is not used."""
        planes = ((crops / 255 - crops.new_tensor(_IMAGENET_MEAN)) / crops.new_tensor(_IMAGENET_SD)).permute(0, 3, 1, 2)
        gaze_rad: Tensor = self.out(self.features(planes).mean((2, 3)))
        return gaze_rad


def weights_file(source: str) -> Path:
    """`imagenet` fetches the weights from the Hugging Face hub, once; anything else names a file."""
    if source.lower() != "imagenet":
        return check_input(source, _MAX_WEIGHTS_BYTES)
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        return Path(hf_hub_download(HUB_REPOSITORY, "model.safetensors", token=False))
    except Exception as error:  # the hub's client and its HTTP library each have their own errors
        raise OculetError(
            f"cannot get {HUB_REPOSITORY} from the Hugging Face hub; give its model.safetensors with --weights FILE"
        ) from error


def load_features(network: Vgg16, path: Path) -> None:
    """Fill the convolutions from a safetensors file of VGG16 with batch norm. Its classifier is not read."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as stored:
            names = [name for name in network.features.state_dict() if not name.endswith("num_batches_tracked")]
            network.features.load_state_dict({name: stored.get_tensor(f"features.{name}") for name in names}, False)
    except (SafetensorError, RuntimeError, OSError) as error:
        raise OculetError(f"{path} is not a safetensors file of VGG16 with batch norm") from error
