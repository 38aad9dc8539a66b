"""The distance between two images' VGG features, with ImageNet weights."""

import hashlib
import re
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from ctdenoise.errors import InputError
from ctdenoise.extras import require
from ctdenoise.models.pickles import load_tensors

DEFAULT_VGG = "timm/vgg19.tv_in1k"
_BLOCKS = {16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}
_WIDTHS = (64, 128, 256, 512, 512)
_BLACK_HU, _WHITE_HU = -1024, 1024
_IMAGENET_MEAN, _IMAGENET_SD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Perceptual(nn.Module):
    """VGG-16 or VGG-19 up to the last ReLU of a block."""

    def __init__(self, name_or_file: str, *, block: int) -> None:
        super().__init__()
        path = Path(name_or_file) if Path(name_or_file).is_file() else _download(name_or_file)
        weights = _read(path)
        depth = 19 if "34.weight" in weights else 16
        self.features = _layers(_BLOCKS[depth][:block]).requires_grad_(False)
        try:
            self.features.load_state_dict({name: weights[name] for name in self.features.state_dict()})
        except (KeyError, RuntimeError) as error:
            raise InputError(f"{name_or_file} is not VGG-16 or VGG-19 in torchvision's layout.") from error
        digest = hashlib.sha256(b"".join(each.numpy().tobytes() for each in self.features.parameters())).hexdigest()
        origin = "a file" if Path(name_or_file).is_file() else name_or_file
        self.description = f"VGG-{depth} to block {block}, from {origin}, sha256:{digest[:16]}"

    def forward(self, result_hu: Tensor, target_hu: Tensor) -> Tensor:
        """Half the summed squared difference, for each image, as in the authors' code."""
        mean, sd = (result_hu.new_tensor(each)[:, None, None] for each in (_IMAGENET_MEAN, _IMAGENET_SD))
        first, second = (
            self.features(((each - _BLACK_HU) / (_WHITE_HU - _BLACK_HU) - mean) / sd) for each in (result_hu, target_hu)
        )
        distance: Tensor = (first.float() - second.float()).square().sum() / (2 * len(first))
        return distance


def _layers(blocks: tuple[int, ...]) -> nn.Sequential:
    layers: list[nn.Module] = []
    channels = 3
    for count, width in zip(blocks, _WIDTHS, strict=False):
        for _ in range(count):
            layers += [nn.Conv2d(channels, width, 3, padding=1), nn.ReLU(inplace=True)]
            channels = width
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers[:-1])


def _read(path: Path) -> dict[str, Tensor]:
    weights: dict[str, torch.Tensor]
    if path.suffix.lower() in (".pth", ".pt", ".bin"):
        weights = load_tensors(path)
    else:
        try:
            with safetensors.safe_open(path, "pt") as file:
                weights = {name: file.get_tensor(name) for name in list(file.keys()) if name.startswith("features.")}
        except safetensors.SafetensorError as error:
            raise InputError(f"{path} is not a safetensors file ({error}).") from error
    return {name.removeprefix("features."): weight for name, weight in weights.items()}


def _download(name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name) or name.endswith((".safetensors", ".pth", ".pt", ".bin")):
        raise InputError(f"--vgg {name} is neither a file nor a Hugging Face name such as {DEFAULT_VGG}.")
    require("huggingface_hub", package="huggingface_hub", purpose="Fetching VGG's weights")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "model.safetensors"))
    except Exception as error:  # Its errors share no base class with its HTTP library's.
        raise InputError(
            f"Cannot fetch {name} from Hugging Face ({str(error).splitlines()[0]}). The perceptual loss needs real "
            "ImageNet weights: pass --vgg timm/vgg16.tv_in1k, or --vgg FILE."
        ) from error
