"""Reconstruction kernels, described by the noise power spectrum that they leave in the image."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Kernel:
    """A spectrum that grows as frequency ** `rise` up to `peak` (cycles a pixel) and then falls off.

    A plain ramp filter has a rise of 1; edge-enhancing kernels have more, iterative reconstructions less.
    """

    peak: float
    rise: float = 1.0
    rolloff: float = 3.0

    def noise_power(self, frequency: NDArray) -> NDArray[np.float64]:
        """The spectrum at these frequencies, with 1 at its peak."""
        relative = frequency / self.peak
        return relative**self.rise * np.exp(self.rise / self.rolloff * (1 - relative**self.rolloff))


KERNELS = {
    "soft": Kernel(peak=0.16),
    "standard": Kernel(peak=0.23),
    "sharp": Kernel(peak=0.36, rise=1.7, rolloff=4.0),
    "very-sharp": Kernel(peak=0.48, rise=2.0, rolloff=4.0),
}
