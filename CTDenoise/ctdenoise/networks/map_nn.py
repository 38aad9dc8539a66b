"""MAP-NN (Shan et al. 2019)."""

import torch
from torch import Tensor, nn

from ctdenoise.networks.base import Network
from ctdenoise.networks.initial import start_as_residual


class MapNn(Network):
    """One small encoder and decoder, applied five times. It works from 0 to 1; its recipe's `hu_range` says where."""

    smallest = 9

    def __init__(self, *, width: int = 32, passes: int = 5) -> None:
        super().__init__(width=width, passes=passes)
        self.reach = 8 * passes
        self.encoder = nn.ModuleList(nn.Conv2d(width if layer else 1, width, 3, bias=False) for layer in range(4))
        self.decoder = nn.ModuleList(nn.ConvTranspose2d(width, width, 3, bias=False) for _ in range(3))
        self.joins = nn.ModuleList(nn.Conv2d(2 * width, width, 1, bias=False) for _ in range(3))
        self.tail = nn.ConvTranspose2d(width, 1, 3, bias=False)
        start_as_residual(self, first=self.encoder[0], last=self.tail)

    def forward(self, noisy: Tensor) -> Tensor:
        image = noisy
        for _ in range(self.options["passes"]):
            skips = [image]
            for layer in self.encoder:
                skips.append(layer(skips[-1]).relu_())
            features = skips.pop()
            for layer, join in zip(self.decoder, self.joins, strict=True):
                features = join(torch.cat([skips.pop(), layer(features).relu_()], dim=1)).relu_()
            image = (image + self.tail(features)).clamp(0, 1)
        return image
