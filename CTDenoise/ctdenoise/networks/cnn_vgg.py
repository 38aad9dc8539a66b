"""The generator of CNN-VGG and WGAN-VGG (Yang et al. 2017, 2018)."""

from torch import Tensor, nn
from torch.nn import functional

from ctdenoise.networks.base import Network
from ctdenoise.networks.initial import start_as_identity

_DEPTH = 8


class CnnVgg(Network):
    """Eight unpadded 3x3 convolutions without biases. We extend the image first, so that it keeps its size.

    The release's last ReLU is left out: it would cut off all below the scaling's zero.
    `padded` is ldct-benchmark's form, with zero padding and biases.
    """

    reach = _DEPTH
    smallest = _DEPTH + 1

    def __init__(self, *, width: int = 32, padded: bool = False) -> None:
        super().__init__(width=width, padded=padded)
        widths = [1, *[width] * (_DEPTH - 1), 1]
        self.layers = nn.ModuleList(
            nn.Conv2d(widths[layer], widths[layer + 1], 3, padding=int(padded), bias=padded) for layer in range(_DEPTH)
        )
        start_as_identity(list(self.layers))

    def forward(self, noisy: Tensor) -> Tensor:
        features = noisy if self.options["padded"] else functional.pad(noisy, [_DEPTH] * 4, mode="reflect")
        *hidden, last = self.layers
        for layer in hidden:
            features = layer(features).relu_()
        result: Tensor = last(features)
        return result
