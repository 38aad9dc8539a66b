"""The multi-scale block of WGAN-RAM and MINF-MCNN."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ctdenoise.networks.initial import keep_variance, quieten, see_only_detail
from ctdenoise.networks.strips import in_strips


class MultiScale(nn.Module):
    """Four branches that see 1, 5, 5 and 3 pixels across, merged into one channel."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        narrow, wide = 3 * width // 4, 3 * width // 2
        self.spreads = nn.ModuleList(nn.Conv2d(1, each, 1, bias=False) for each in (width, narrow, width, 1))
        self.large = nn.Conv2d(narrow, width, 5, padding=2, bias=False)
        self.first = nn.Conv2d(width, wide, 3, padding=1, bias=False)
        self.second = nn.Conv2d(wide, wide, 3, padding=1, bias=False)
        self.merge = nn.Conv2d(2 * width + wide + 1, 1, 1)
        self._branch_widths = [width, width, wide, 1]
        keep_variance(self.modules())
        see_only_detail(self.large)
        see_only_detail(self.first)
        quieten(self.merge, 1e-3)
        nn.init.ones_(self.get_parameter("spreads.3.weight"))  # Were it negative, its ReLU would never open.

    def forward(self, image: Tensor) -> Tensor:
        return in_strips(self._merged, image, reach=2)

    def _merged(self, image: Tensor) -> Tensor:
        signs = torch.cat([image, -image], dim=1).relu().contiguous(memory_format=torch.channels_last)
        point, large, twice, pooled = self.merge.weight.split(self._branch_widths, dim=1)
        result = self._after_spread(signs, 0, point)
        result = result + functional.conv2d(self._after_spread(signs, 1, self.large.weight).relu_(), large)
        result = result + functional.conv2d(
            self.second(self._after_spread(signs, 2, self.first.weight).relu_()).relu_(), twice
        )
        mean = functional.avg_pool2d(image, 3, stride=1, padding=1)
        return result + functional.conv2d(self.spreads[3](mean).relu(), pooled, self.merge.bias)

    def _after_spread(self, signs: Tensor, branch: int, weight: Tensor) -> Tensor:
        """Every channel of ReLU(w·x) is a multiple of x's positive or negative part, so two stand in for them all."""
        gains = self.spreads[branch].get_parameter("weight").view(-1, 1)
        folded = torch.einsum("oiyx,is->osyx", weight, torch.cat([gains, -gains], dim=1).relu())
        return functional.conv2d(signs, folded, padding=weight.shape[-1] // 2)
