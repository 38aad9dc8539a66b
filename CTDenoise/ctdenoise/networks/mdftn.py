"""MDFTN, the multisource deep feature transformation network (2024)."""

from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

from ctdenoise.networks.initial import keep_variance, quieten, start_as_identity
from ctdenoise.networks.multi_source import Features, MultiSourceNetwork
from ctdenoise.networks.strips import in_strips

_PRELU_SLOPE = 0.25


class Mdftn(MultiSourceNetwork):
    """A small U-Net for each source, joined at the bottom.

    It follows the paper where the release differs: four FTMs that take effect, residual blocks, and transposed
    convolutions. `ftms=0` and `sekg=False` are the paper's ablations.
    """

    size_multiple = 4

    def __init__(self, *, sources: int = 1, width: int = 64, ftms: int = 4, sekg: bool = True) -> None:
        branches = [_Branch(width, sekg) for _ in range(sources)]
        super().__init__(branches, 4 * width, sources=sources, width=width, ftms=ftms, sekg=sekg)


class _Branch(nn.Module):
    def __init__(self, width: int, sekg: bool) -> None:
        super().__init__()
        self.head = nn.Sequential(nn.Conv2d(1, width, 3, padding=1), nn.PReLU())
        self.blocks = nn.ModuleList([_Block(width), _Block(2 * width)])
        self.ups = nn.ModuleList([_Up(2 * width, sekg), last := _Up(width, sekg)])
        self.tail = nn.Conv2d(width, 1, 3, padding=1)
        start_as_identity([self.head[0], last.join[0], self.tail], slope=_PRELU_SLOPE)
        with torch.no_grad():
            # The image itself takes the skip; the deeper levels start from its detail.
            for block in self.blocks:
                block.get_parameter("body.0.weight")[:, :2] = 0

    def encode(self, noisy: Tensor) -> Features:
        features, skips = self.head(noisy), []
        for block in self.blocks:
            skips.append(features)
            features = block(features)
        return features, skips

    def decode(self, features: Tensor, skips: list[Tensor]) -> Tensor:
        for up in self.ups:
            features = up(features, skips.pop())
        result: Tensor = self.tail(features)
        return result


class _Block(nn.Module):
    """Halves the size. The input stays beside its residual refinement, which doubles the channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(channels, 4 * channels, 1, bias=False),
            nn.PReLU(),
            nn.Conv2d(4 * channels, channels, 3, padding=1, bias=False),
        )
        keep_variance([self.body[0]])

    def forward(self, features: Tensor) -> Tensor:
        kept, change = (functional.avg_pool2d(each, 2) for each in (features, in_strips(self.body, features, reach=1)))
        return torch.cat([kept, kept + change], dim=1)


class _Up(nn.Module):
    def __init__(self, channels: int, sekg: bool) -> None:
        super().__init__()
        self.enlarge = nn.ConvTranspose2d(2 * channels, 2 * channels, 2, stride=2)
        self.join = nn.Sequential(nn.Conv2d(3 * channels, channels, 3, padding=1), nn.PReLU())
        self.filter = _Sekg(channels) if sekg else nn.Identity()
        nn.init.zeros_(self.get_parameter("enlarge.bias"))

    def forward(self, features: Tensor, skip: Tensor) -> Tensor:
        features = in_strips(lambda *parts: self.join(torch.cat(parts, dim=1)), skip, self.enlarge(features), reach=1)
        result: Tensor = self.filter(features)
        return result


class _Sekg(nn.Module):
    """Filters each channel with a 3x3 kernel that it generates for each pixel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.spatial = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
        self.across_channels = nn.Conv1d(1, 1, 3, padding=1)
        self.kernels = nn.Conv2d(channels, 9 * channels, 1)
        quieten(self.kernels)
        with torch.no_grad():
            self.get_parameter("kernels.bias").view(9, channels).zero_()[4] = 1

    def forward(self, features: Tensor) -> Tensor:
        attention = self.across_channels(features.mean((2, 3))[:, None]).transpose(1, 2)[..., None]
        return in_strips(lambda strip: self._filter(strip, attention), features, reach=1)

    def _filter(self, features: Tensor, attention: Tensor) -> Tensor:
        """Tap by tap, since all nine kernels and the unfolded image would each take nine times the memory."""
        guide, padded = self.spatial(features) + attention, functional.pad(features, (1, 1, 1, 1))
        (height, width), result = features.shape[-2:], torch.zeros_like(features)
        taps = zip(self.kernels.weight.chunk(9), self.get_parameter("kernels.bias").chunk(9), strict=True)
        for (row, column), (weight, bias) in zip(product(range(3), repeat=2), taps, strict=True):
            neighbours = padded[..., row : row + height, column : column + width]
            result = torch.addcmul(result, functional.conv2d(guide, weight, bias), neighbours)
        return result
