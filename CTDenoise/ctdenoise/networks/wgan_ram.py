"""The generator of WGAN-RAM (Li et al. 2021)."""

import torch
from torch import Tensor, nn

from ctdenoise.networks.base import Network
from ctdenoise.networks.initial import start_as_identity
from ctdenoise.networks.multi_scale import MultiScale

_SLOPE = 0.1


class WganRam(Network):
    """One residual attention module, applied seven times. The release gives it the same input each time; we chain it.

    The spatial gate's batch norm has one set of statistics for each pass, since their inputs differ.
    """

    def __init__(self, *, width: int = 64, passes: int = 7) -> None:
        super().__init__(width=width, passes=passes)
        self.block = MultiScale(width)
        self.channel_gate = nn.Sequential(nn.Linear(1, 10), nn.ReLU(), nn.Linear(10, 1))
        self.spatial_gate = nn.Conv2d(2, 1, 7, padding=3, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm2d(1, affine=False) for _ in range(passes))
        self.gain, self.shift = nn.Parameter(torch.ones(())), nn.Parameter(torch.zeros(()))
        self.tail = nn.Sequential(nn.Conv2d(1, width, 1), nn.LeakyReLU(_SLOPE, inplace=True), nn.Conv2d(width, 1, 1))
        start_as_identity([self.tail[0], self.tail[2]], slope=_SLOPE)

    def forward(self, noisy: Tensor) -> Tensor:
        image = noisy
        for norm in self.norms:
            change = self.block(image)
            pooled = self.channel_gate(change.mean((2, 3))) + self.channel_gate(change.amax((2, 3)))
            change = change * pooled.sigmoid()[..., None, None]
            # With one channel, the maximum and the mean over channels are both that channel.
            gate = self.gain * norm(self.spatial_gate(change.expand(-1, 2, -1, -1))) + self.shift
            image = image + change * gate.sigmoid()
        result: Tensor = self.tail(image)
        return result
