"""What networks with a branch for each source share: MDFTN's deep feature transformation module (DFTM)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ctdenoise.networks.base import Network
from ctdenoise.networks.strips import in_strips

Features = tuple[Tensor, list[Tensor]]
"""A branch's deepest features, and its skips."""


class MultiSourceNetwork(Network):
    """Each branch has `encode` and `decode`; between them lie one fusion layer and the FTMs.

    The paper's forward pass needs an image from every source, and each result depends on them all. For one scan,
    the absent sources' features count as zero. Half of each training batch goes through that way.
    """

    def __init__(self, branches: Sequence[nn.Module], channels: int, **options: Any) -> None:
        super().__init__(**options)
        self.branches: Any = nn.ModuleList(branches)
        self.fusion = nn.Conv2d(channels * len(branches), channels, 3, padding=1)
        self.ftms = nn.Sequential(*(_Ftm(channels) for _ in range(options["ftms"])))

    def forward(self, noisy: Tensor, source: int | None = None) -> Tensor:
        """With no source, the mean of all branches' results."""
        if source is None:
            return torch.stack([self.forward(noisy, each) for each in range(len(self.branches))]).mean(dim=0)
        features, skips = self.branches[source].encode(noisy)
        features = self._fuse(features, source)
        for ftm in self.ftms:
            features = ftm(features)
        result: Tensor = self.branches[source].decode(features, skips)
        return result

    def estimates(self, noisy: Tensor) -> list[Tensor]:
        return [self.all_sources(noisy, together=len(noisy) // 2)]

    def all_sources(self, noisy: Tensor, *, together: int) -> Tensor:
        """Each channel is one source's image. The first `together` samples pass as in the paper, the rest alone."""
        encoded = [branch.encode(image) for branch, image in zip(self.branches, noisy.split(1, dim=1), strict=True)]
        fused = [self._fuse(features, source) for source, (features, _) in enumerate(encoded)]
        assert self.fusion.bias is not None
        joint = sum(each[:together] for each in fused) - (len(fused) - 1) * self.fusion.bias[:, None, None]
        shared = self.ftms(torch.cat([joint.to(fused[0].dtype), *(each[together:] for each in fused)]))
        joint, *alone = shared.split([together, *[len(noisy) - together] * len(fused)])
        results = [
            branch.decode(torch.cat([joint, own]), skips)
            for branch, own, (_, skips) in zip(self.branches, alone, encoded, strict=True)
        ]
        return torch.cat(results, dim=1)

    def _fuse(self, features: Tensor, source: int) -> Tensor:
        weight = self.fusion.weight.chunk(len(self.branches), dim=1)[source]
        return functional.conv2d(features, weight, self.fusion.bias, padding=1)


class _Ftm(nn.Module):
    """Two 3x3 convolutions, gated by their own global mean and added to the input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(channels, channels, 3, padding=1), nn.PReLU(), nn.Conv2d(channels, channels, 3, padding=1)
        )
        self.gate = nn.Sequential(
            nn.Conv2d(channels, channels, 1), nn.PReLU(channels), nn.Conv2d(channels, channels, 1), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        change = in_strips(self.body, features, reach=2)
        return torch.addcmul(features, change, self.gate(change.mean((2, 3), keepdim=True)))
