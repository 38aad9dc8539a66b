"""Our own small U-Net, built to run on a laptop's processor."""

from collections.abc import Sequence
from itertools import pairwise

import torch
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
    bytes_a_pixel = 300

    # Processors work on 16 channels at a time, so other widths cost as much as the next multiple.
    def __init__(
        self, *, widths: Sequence[int] = (32, 48, 64), blocks: Sequence[int] = (1, 1, 2), neighbours: bool = False
    ) -> None:
        super().__init__(widths=list(widths), blocks=list(blocks), neighbours=neighbours)
        self.neighbours = neighbours
        self.size_multiple = max(2 ** len(widths), _DRIFT_CELL)
        self.head = nn.Conv2d(12 if neighbours else 4, widths[0], 3, bias=False)
        self.encoders = nn.ModuleList(map(_stage, widths, blocks))
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 2, stride=2, bias=False) for a, b in pairwise(widths))
        self.ups = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, stride=2, bias=False) for a, b in pairwise(widths))
        self.decoders = nn.ModuleList(map(_stage, widths[:-1], blocks[:-1]))
        self.tail = nn.Conv2d(widths[0], 4, 3, padding=1, bias=False)
        nn.init.zeros_(self.tail.weight)

    def forward(self, noisy: Tensor) -> Tensor:
        features = self._first_features(noisy)
        skips = []
        for encoder, down in zip(self.encoders, self.downs, strict=False):
            skips.append(encoder(features))
            features = down(skips[-1])
        features = self.encoders[-1](features)
        for up, decoder in zip(reversed(self.ups), reversed(self.decoders), strict=True):
            features = decoder(up(features).add_(skips.pop()))
        noise = functional.pixel_shuffle(self.tail(features), 2).float()
        return noisy[:, :1] - noise + _drift(noise)

    def _first_features(self, noisy: Tensor) -> Tensor:
        """The head is a 3x3 filter on cells of 2x2 pixels, which is quicker as a 6x6 one with a stride."""
        filters = functional.pixel_shuffle(self.head.weight, 2)
        own, others = filters[:, :1], filters[:, 1:]
        # Neighbours enter as differences, which vanish for a slice alone.
        weight = torch.cat([own - own.mean((2, 3), keepdim=True) - others.sum(1, keepdim=True), others], dim=1)
        layout = torch.contiguous_format if noisy.is_mps else torch.channels_last
        # bfloat16 would round HU themselves; features hold only differences.
        with torch.autocast("cuda" if noisy.is_cuda else "cpu", enabled=False):
            padded = functional.pad(noisy, (2, 2, 2, 2), mode="reflect")
            return functional.conv2d(padded, weight.to(memory_format=layout), stride=2)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.second = nn.Conv2d(width, width, 3, padding=1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.second(self.first(features).relu_())
        # Under mixed precision, adding unlike types takes ten times as long as a cast.
        return change.add_(features.to(change.dtype))


def _stage(width: int, blocks: int) -> nn.Sequential:
    return nn.Sequential(*(_Block(width) for _ in range(blocks)))


def _drift(noise: Tensor) -> Tensor:
    """The local mean of the estimated noise. CT noise has next to none, and giving it back keeps mean HU."""
    coarse = functional.avg_pool2d(noise, _DRIFT_CELL)
    smooth = functional.avg_pool2d(coarse, 3, stride=1, padding=1, count_include_pad=False)
    return functional.interpolate(smooth, scale_factor=_DRIFT_CELL, mode="bilinear")
