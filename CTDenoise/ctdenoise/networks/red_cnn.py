"""RED-CNN (Chen et al. 2017)."""

from torch import Tensor, nn

from ctdenoise.networks.base import Network


class RedCnn(Network):
    """Five unpadded 5x5 convolutions and five transposed ones, with three shortcuts."""

    def __init__(self, *, width: int = 96) -> None:
        super().__init__(width=width)
        self.encoder = nn.ModuleList(nn.Conv2d(width if layer else 1, width, 5) for layer in range(5))
        self.decoder = nn.ModuleList(nn.ConvTranspose2d(width, width if layer < 4 else 1, 5) for layer in range(5))

    def forward(self, noisy: Tensor) -> Tensor:
        e1, e2, e3, e4, e5 = self.encoder
        d1, d2, d3, d4, out = self.decoder
        shallow = e2(e1(noisy).relu_()).relu_()
        deep = e4(e3(shallow).relu_()).relu_()
        features = d1(e5(deep).relu_()).add_(deep).relu_()
        features = d3(d2(features).relu_()).add_(shallow).relu_()
        result: Tensor = out(d4(features).relu_()) + noisy
        return result
