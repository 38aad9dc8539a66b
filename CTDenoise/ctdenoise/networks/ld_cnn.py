"""LD-CNN (Chen et al. 2017)."""

from torch import Tensor, nn

from ctdenoise.networks.base import Network
from ctdenoise.networks.initial import start_as_identity


class LdCnn(Network):
    """Three convolutions, with no shortcut."""

    reach = 7

    def __init__(self, *, width: int = 64) -> None:
        super().__init__(width=width)
        self.layers = nn.Sequential(
            nn.Conv2d(1, width, 9, padding=4),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, width // 2, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(width // 2, 1, 5, padding=2),
        )
        start_as_identity(list(self.layers)[::2])

    def forward(self, noisy: Tensor) -> Tensor:
        result: Tensor = self.layers(noisy)
        return result
