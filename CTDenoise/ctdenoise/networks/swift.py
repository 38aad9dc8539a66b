"""Our own small U-Net, built to run on a laptop's processor."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from ctdenoise.networks.base import Network

_DRIFT_CELL = 8


class Swift(Network):
    """A residual U-Net that starts at half resolution.

    It has no biases and its first filters sum to zero, so f(a·x + b) = a·f(x) + b for any a > 0. One set of
    weights therefore serves every noise level, and bone or metal is treated like any other tissue.
    """

    margin = 8

    def __init__(self, *, widths: Sequence[int] = (24, 40, 64), blocks: Sequence[int] = (2, 1, 2)) -> None:
        super().__init__(widths=list(widths), blocks=list(blocks))
        self.size_multiple = max(2 ** len(widths), _DRIFT_CELL)
        self.head = nn.Conv2d(4, widths[0], 3, bias=False)
        self.encoders = nn.ModuleList(map(_stage, widths, blocks))
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 2, stride=2, bias=False) for a, b in pairwise(widths))
        self.ups = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, stride=2, bias=False) for a, b in pairwise(widths))
        self.decoders = nn.ModuleList(map(_stage, widths[:-1], blocks[:-1]))
        self.tail = nn.Conv2d(widths[0], 4, 3, padding=1, bias=False)
        nn.init.zeros_(self.tail.weight)

    def forward(self, noisy: Tensor) -> Tensor:
        cells = functional.pixel_unshuffle(functional.pad(noisy, (2, 2, 2, 2), mode="reflect"), 2)
        features = functional.conv2d(cells, self.head.weight - self.head.weight.mean((1, 2, 3), keepdim=True))
        skips = []
        for encoder, down in zip(self.encoders, self.downs, strict=False):
            skips.append(encoder(features))
            features = down(skips[-1])
        features = self.encoders[-1](features)
        for up, decoder in zip(reversed(self.ups), reversed(self.decoders), strict=True):
            features = decoder(up(features).add_(skips.pop()))
        noise = functional.pixel_shuffle(self.tail(features), 2)
        return noisy - noise + _drift(noise)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.second = nn.Conv2d(width, width, 3, padding=1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.second(self.first(features).relu_()).add_(features)
        return result


def _stage(width: int, blocks: int) -> nn.Sequential:
    return nn.Sequential(*(_Block(width) for _ in range(blocks)))


def _drift(noise: Tensor) -> Tensor:
    """The local mean of the estimated noise. CT noise has next to none, and giving it back keeps mean HU."""
    coarse = functional.avg_pool2d(noise, _DRIFT_CELL)
    smooth = functional.avg_pool2d(coarse, 3, stride=1, padding=1, count_include_pad=False)
    return functional.interpolate(smooth, scale_factor=_DRIFT_CELL, mode="bilinear")
