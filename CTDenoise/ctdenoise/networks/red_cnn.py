"""RED-CNN (Chen et al. 2017), and its form for several sources."""

from torch import Tensor, nn

from ctdenoise.networks.base import Network
from ctdenoise.networks.initial import start_as_residual
from ctdenoise.networks.multi_source import Features, MultiSourceNetwork


class RedCnn(Network):
    """Five unpadded 5x5 convolutions and five transposed ones, with three shortcuts.

    The paper's last ReLU would cut off all below the scaling's zero, so only imported weights use it.
    """

    smallest = 21
    reach = 20

    def __init__(self, *, width: int = 96, final_relu: bool = False) -> None:
        super().__init__(width=width, final_relu=final_relu)
        self.encoder = nn.ModuleList(nn.Conv2d(width if layer else 1, width, 5) for layer in range(5))
        self.decoder = nn.ModuleList(nn.ConvTranspose2d(width, width if layer < 4 else 1, 5) for layer in range(5))
        start_as_residual(self, first=self.encoder[0], last=self.decoder[-1])

    def forward(self, noisy: Tensor) -> Tensor:
        result = self.decode(*self.encode(noisy))
        return result.relu() if self.options["final_relu"] else result

    def encode(self, noisy: Tensor) -> Features:
        e1, e2, e3, e4, e5 = self.encoder
        shallow = e2(e1(noisy).relu_()).relu_()
        deep = e4(e3(shallow).relu_()).relu_()
        return e5(deep).relu_(), [noisy, shallow, deep]

    def decode(self, features: Tensor, skips: list[Tensor]) -> Tensor:
        """Takes the skips out of their list, to free each as soon as it is used."""
        d1, d2, d3, d4, out = self.decoder
        features = d1(features).add_(skips.pop()).relu_()
        features = d2(features).relu_()
        features = d3(features).add_(skips.pop()).relu_()
        result: Tensor = out(d4(features).relu_()) + skips.pop()
        return result


class RedCnnDftm(MultiSourceNetwork):
    """A RED-CNN for each source, with the DFTM between the encoders and the decoders.

    The MDFTN paper names this network without describing it; this is our reading.
    """

    smallest = RedCnn.smallest

    def __init__(self, *, sources: int = 1, width: int = 96, ftms: int = 4) -> None:
        super().__init__([RedCnn(width=width) for _ in range(sources)], width, sources=sources, width=width, ftms=ftms)
