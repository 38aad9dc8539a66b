"""MAP-NN (Shan et al. 2019)."""

import torch
from torch import Tensor, nn

from ctdenoise.networks.base import Network
from ctdenoise.networks.initial import start_as_residual
from ctdenoise.networks.strips import in_strips

_REACH = 8
_STRIP_PIXELS = 66_000


class MapNn(Network):
    """One small encoder and decoder, applied five times. It works from 0 to 1; its recipe's `hu_range` says where."""

    smallest = 9

    def __init__(self, *, width: int = 32, passes: int = 5) -> None:
        super().__init__(width=width, passes=passes)
        self.encoder = nn.ModuleList(nn.Conv2d(width if layer else 1, width, 3, bias=False) for layer in range(4))
        self.decoder = nn.ModuleList(nn.ConvTranspose2d(width, width, 3, bias=False) for _ in range(3))
        self.joins = nn.ModuleList(nn.Conv2d(2 * width, width, 1, bias=False) for _ in range(3))
        self.tail = nn.ConvTranspose2d(width, 1, 3, bias=False)
        start_as_residual(self, first=self.encoder[0], last=self.tail)

    def forward(self, noisy: Tensor) -> Tensor:
        image = noisy
        for _ in range(self.options["passes"]):
            image = in_strips(self._one_pass, image, reach=_REACH, pixels=_STRIP_PIXELS)
        return image

    def _one_pass(self, image: Tensor) -> Tensor:
        skips = [image]
        for layer in self.encoder:
            skips.append(layer(skips[-1]).relu_())
        features = skips.pop()
        for layer, join in zip(self.decoder, self.joins, strict=True):
            features = join(torch.cat([skips.pop(), layer(features).relu_()], dim=1)).relu_()
        result: Tensor = image + self.tail(features)
        return result.clamp(0, 1)
