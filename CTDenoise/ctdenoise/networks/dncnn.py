"""DnCNN (Zhang et al. 2017)."""

from torch import Tensor, nn

from ctdenoise.networks.base import Network
from ctdenoise.networks.initial import quieten, see_only_detail


class DnCnn(Network):
    """Seventeen layers that estimate the noise.

    Batch norm keeps torch's momentum: the release's 0.95 remembers little but the last batch.
    """

    def __init__(self, *, width: int = 64, depth: int = 17) -> None:
        super().__init__(width=width, depth=depth)
        self.reach = depth
        layers: list[nn.Module] = [nn.Conv2d(1, width, 3, padding=1), nn.ReLU(inplace=True)]
        for _ in range(depth - 2):
            layers += [
                nn.Conv2d(width, width, 3, padding=1, bias=False),
                nn.BatchNorm2d(width, 1e-4),
                nn.ReLU(inplace=True),
            ]
        self.layers = nn.Sequential(*layers, nn.Conv2d(width, 1, 3, padding=1, bias=False))
        for layer in self.layers:
            if isinstance(layer, nn.Conv2d):
                nn.init.orthogonal_(layer.weight)
        see_only_detail(self.layers[0])
        quieten(self.layers[-1])

    def forward(self, noisy: Tensor) -> Tensor:
        result: Tensor = noisy - self.layers(noisy)
        return result
