"""MINF-MCNN (Du et al. 2023)."""

import torch
from torch import Tensor, nn

from ctdenoise.networks.base import Network
from ctdenoise.networks.initial import keep_variance, quieten, start_as_residual
from ctdenoise.networks.multi_scale import MultiScale

_SHARES = (0.4, 0.2, 0.2, 0.1, 0.1)
_DILATIONS = (1, *[2] * 7, 1, 1, *[2] * 6, 1, 1)
_WITHOUT_RELU = (8, 16)


class MinfMcnn(Network):
    """Five stages that each estimate the noise and take a share of it away.

    The release feeds the fifth stage the fourth's noise; we feed it the fourth's image, like the others.
    """

    def __init__(self, *, width: int = 64) -> None:
        super().__init__(width=width)
        self.stages = nn.ModuleList(_Stage(width, earlier) for earlier in range(len(_SHARES)))

    def forward(self, noisy: Tensor) -> Tensor:
        return self._run(noisy)[0]

    def estimates(self, noisy: Tensor) -> list[Tensor]:
        return [noisy - noise for noise in self._run(noisy)[1]]

    def _run(self, noisy: Tensor) -> tuple[Tensor, list[Tensor]]:
        images, noises = [noisy], []
        for stage, share in zip(self.stages, _SHARES, strict=True):
            noises.append(stage(images))
            images.append(images[-1] - share * noises[-1])
        return images[-1], noises


class _Stage(nn.Module):
    def __init__(self, width: int, earlier: int) -> None:
        super().__init__()
        self.multi_scale = MultiScale(width)
        layers: list[nn.Module] = [nn.Conv2d(1, width, 3, padding=1)]
        for index, dilation in enumerate(_DILATIONS):
            layers.append(nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation))
            layers += [] if index in _WITHOUT_RELU else [nn.ReLU(inplace=True)]
        self.dilated = nn.Sequential(*layers, nn.Conv2d(width, 1, 3, padding=1))
        self.blend = nn.Conv2d(2, 1, 3, padding=1)
        self.noise = nn.Conv2d(earlier + 2, 1, 3, padding=1)
        start_as_residual(self.dilated, first=self.dilated[0], last=self.dilated[-1])
        for layer in (self.blend, self.noise):
            # Each starts as the difference of its first two inputs, which is next to nothing.
            keep_variance([layer])
            quieten(layer, 1e-4)
            with torch.no_grad():
                layer.weight[0, :2, 1, 1] = torch.tensor([1.0, -1.0])

    def forward(self, images: list[Tensor]) -> Tensor:
        image = images[-1]
        cleaned = image - self.blend(torch.cat([image - self.multi_scale(image), image - self.dilated(image)], dim=1))
        result: Tensor = self.noise(torch.cat([images[0], cleaned, *images[:0:-1]], dim=1))
        return result
