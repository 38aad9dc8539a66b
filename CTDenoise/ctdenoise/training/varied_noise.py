"""Noise of every level, kernel, streak pattern and slice overlap that a scanner might give."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_gradient_magnitude

from ctdenoise.simulation.kernel import Kernel
from ctdenoise.simulation.texture import noise_texture
from ctdenoise.training.textures import SPARE_PIXELS, as_bytes, patch_axis, ramp, random_crop, share_noise

_RANGE_HU = (5.0, 300.0)
_TEXTURES = 6000
_ANGLES = np.linspace(0, 2 * np.pi, 90, endpoint=False)


class VariedNoise:
    def level(self, rng: np.random.Generator) -> float:
        least, most = _RANGE_HU
        return float(least * (most / least) ** rng.beta(1.35, 2.1))

    def draw(self, clean: NDArray, rng: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        size = clean.shape[-1]
        first, second, streaks, direction = _textures(size + SPARE_PIXELS, int(rng.integers(_TEXTURES)))
        # Streaks turn across the patch.
        share = ramp(size, rng)
        noise = np.sqrt(share) * random_crop(first, size, rng) + np.sqrt(1 - share) * random_crop(second, size, rng)
        spread = np.ones((size, size), np.float32)
        if rng.random() < 0.2:
            band = _band(size, direction, rng)
            noise += band * random_crop(streaks, size, rng)
            spread = np.sqrt(1 + band**2)
        gain = _unevenness(clean[0], rng)
        shared = 0.0 if rng.random() < 0.5 else 0.85 * rng.random()
        return gain * share_noise(noise, shared), gain * spread


@lru_cache(_TEXTURES)
def _textures(size: int, seed: int) -> tuple[NDArray, NDArray, NDArray, float]:
    """Of one kernel: two patterns of streaks, and a narrow fan with its direction."""
    rng = np.random.default_rng(seed)
    kernel, aliasing, direction = _kernel(rng), 0.6 * rng.random() ** 2, rng.uniform(0, np.pi)
    fan, rays = np.exp(rng.uniform(8, 150) * (np.cos(_ANGLES - 2 * direction) - 1)), _ray_variance(rng)
    turned = np.roll(rays, rng.integers(-6, 7)) if rng.random() < 0.6 else _ray_variance(rng)
    first, second, streaks = (
        as_bytes(noise_texture((3, size, size), kernel, rng, ray_variance=each, aliasing=aliasing))
        for each in (rays, turned, fan)
    )
    return first, second, streaks, direction


def _kernel(rng: np.random.Generator) -> Kernel:
    """From a soft kernel on small pixels to a bone kernel whose power rises up to Nyquist, and to white noise."""
    kind = rng.random()
    if kind < 0.04:
        return Kernel(peak=rng.uniform(0.3, 0.7), rise=rng.uniform(0, 0.3))
    # Noise that is coarser still looks like lung, which a network would then learn to remove.
    peak = rng.triangular(0.07, 0.18, 0.3) if rng.random() < 0.58 else rng.uniform(0.22, 0.55)
    if kind < 0.16:
        # Iterative reconstruction: a low peak with a long tail.
        return Kernel(peak=0.07 + 0.3 * peak, rise=rng.uniform(0.6, 1.1), rolloff=rng.uniform(1.2, 2.2))
    return Kernel(peak=peak, rise=rng.uniform(0.8, 1.1 + 3 * peak), rolloff=rng.uniform(2, 4.5))


def _ray_variance(rng: np.random.Generator) -> NDArray[np.float64]:
    """The long axis of a body, and now and then narrow fans of rays starved by bone."""
    # Outside the body, all the noise comes from the few directions that cross it.
    eccentricity = rng.uniform(2, 9) if rng.random() < 0.12 else rng.exponential(0.6)
    variance = np.exp(eccentricity * np.cos(_ANGLES - rng.uniform(0, 2 * np.pi)))
    for _ in range(rng.poisson(0.7)):
        fan = np.exp(rng.uniform(5, 80) * (np.cos(_ANGLES - rng.uniform(0, 2 * np.pi)) - 1))
        variance *= 1 + rng.exponential(2.5) * fan
    return variance


def _band(size: int, direction: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """The SD of the rays that pass through one piece of bone."""
    across = float(np.cos(direction)) * patch_axis(size)[:, None] + float(np.sin(direction)) * patch_axis(size)
    return np.asarray(rng.uniform(0.5, 2) * np.exp(-(((across - rng.uniform(-1, 1)) / rng.uniform(0.08, 0.6)) ** 2)))


def _unevenness(clean: NDArray, rng: np.random.Generator) -> NDArray[np.float32]:
    """Noise grows towards the body's centre, and iterative reconstruction leaves more of it on edges."""
    gain = np.exp(rng.uniform(0, 0.8) * (ramp(len(clean), rng) - 0.5))
    if rng.random() < 0.12:
        gain *= 1 + rng.uniform(0, 0.8) * np.tanh(gaussian_gradient_magnitude(clean, 1.2) / 60)
    return np.asarray(gain)
