"""Noisy and clean patch pairs that span doses and kernels, for a model that is told neither."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.special import ndtr

from ctdenoise.neighbours import drop_neighbours
from ctdenoise.training.targets import Targets

_SCANNER_FLOORS_HU = (-1024, -1000)
_KEPT_FINE_NOISE = 0.17
_BLOTCH_PIXELS, _LESION_PIXELS = 1.4, 3.3


class Noise(Protocol):
    def level(self, rng: np.random.Generator) -> float:
        """An SD in HU."""

    def draw(self, clean: NDArray, rng: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """For this slab, noise of SD about 1, and its SD at each pixel."""


@dataclass(frozen=True)
class BlindPairs:
    """Adds fresh noise to each target."""

    targets: Targets
    noise: Noise
    neighbours: bool = True

    def draw(self, count: int, size: int, rng: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        noisy, clean = (
            np.array(each, np.float32) for each in zip(*(self._pair(size, rng) for _ in range(count)), strict=True)
        )
        drop_neighbours(noisy, rng)
        return noisy[:, : 3 if self.neighbours else 1], clean + _kept(noisy[:, :1] - clean)

    def _pair(self, size: int, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        clean, level, lacking = self.targets.draw(size, self.noise.level(rng), rng)
        noise, spread = (np.float32(level) * each for each in self.noise.draw(clean, rng))
        noisy, clean = clean + noise, clean[:1]
        noisy[lacking] = noisy[0]
        floor = _SCANNER_FLOORS_HU[rng.integers(2)]
        if rng.random() < 0.6 or noisy.min() > floor:
            return noisy, clean
        # Many scanners clip at air. Aiming at the clipped mean keeps the HU that the user measures.
        height = (clean - floor) / spread
        clipped_mean = floor + spread * (height * ndtr(height) + np.exp(-(height**2) / 2) / (2 * np.pi) ** 0.5)
        return np.maximum(noisy, floor), clipped_mean


def _kept(noise: NDArray) -> NDArray:
    """What a target keeps: a little of the finest grain, no blotches, and all that is as wide as a faint lesion.

    Without the grain, tissue looks like plastic. Wide noise cannot be told from a lesion, so both must pass.
    """
    blotches, wide = (
        gaussian_filter(noise, sigma, truncate=3, axes=(2, 3)) for sigma in (_BLOTCH_PIXELS, _LESION_PIXELS)
    )
    return np.asarray(_KEPT_FINE_NOISE * (noise - blotches) + wide)
