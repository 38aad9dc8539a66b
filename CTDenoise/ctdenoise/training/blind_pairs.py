"""Noisy and clean patch pairs that span doses and kernels, for a model that is told neither."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_gradient_magnitude
from scipy.special import ndtr

from ctdenoise.simulation.texture import noise_texture, random_kernel, random_ray_variance
from ctdenoise.training.targets import Targets

_NOISE_RANGE_HU = (5.0, 260.0)
# A network keeps about 1 / (1 + ratio²) of the noise, since it cannot tell the target's own from ours.
_LEAST_NOISE_RATIO = 1.7
_SCANNER_FLOORS_HU = (-1024, -1000)
# Targets keep this much of the noise: with none, tissue looks like plastic and faint detail goes with it.
_KEPT_NOISE = 0.16


@dataclass(frozen=True)
class BlindPairs:
    """Adds fresh noise of a random level, spectrum and streak direction to each target."""

    targets: Targets

    def draw(self, count: int, size: int, rng: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Noisy and clean patches in HU, each (count, 1, size, size)."""
        noisy, clean = np.array([self._pair(size, rng) for _ in range(count)], np.float32).swapaxes(0, 1)[:, :, None]
        return noisy, clean + _KEPT_NOISE * (noisy - clean)

    def _pair(self, size: int, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        clean, own_noise = self.targets.draw(size, rng)
        least, most = _NOISE_RANGE_HU
        least = min(max(least, _LEAST_NOISE_RATIO * own_noise), most)
        level = least * (most / least) ** (rng.random() ** 1.4) * _unevenness(clean, rng)
        noisy = clean + level * _noise(size, rng)
        if rng.random() < 0.5:
            return noisy, clean
        # Many scanners clip at air. Aiming at the clipped mean keeps the HU that the user measures.
        floor = rng.choice(_SCANNER_FLOORS_HU)
        height = (clean - floor) / level
        clipped_mean = floor + level * (height * ndtr(height) + np.exp(-(height**2) / 2) / np.sqrt(2 * np.pi))
        return np.maximum(noisy, floor), clipped_mean


def _ramp(size: int, rng: np.random.Generator) -> NDArray:
    """A smooth step from 0 to 1, at a random place and angle."""
    axis = np.linspace(-1, 1, size)
    return ndtr(rng.normal() * axis[:, None] + rng.normal() * axis + rng.normal(0, 0.5))


def _noise(size: int, rng: np.random.Generator) -> NDArray:
    """Unit noise whose streaks turn across the patch."""
    kernel, aliasing = random_kernel(rng), rng.uniform(0, 0.7)
    first, second = (
        noise_texture((size, size), kernel, rng, ray_variance=random_ray_variance(rng), aliasing=aliasing)
        for _ in range(2)
    )
    share = _ramp(size, rng)
    return np.sqrt(share) * first + np.sqrt(1 - share) * second


def _unevenness(clean: NDArray, rng: np.random.Generator) -> NDArray:
    """Noise grows towards the body's centre, and iterative reconstruction leaves more of it on edges."""
    gain = np.exp(rng.uniform(0, 0.7) * (_ramp(len(clean), rng) - 0.5))
    if rng.random() < 0.15:
        gain *= 1 + rng.uniform(0, 0.8) * np.tanh(gaussian_gradient_magnitude(clean, 1.2) / 60)
    return gain
