"""CT-like noise drawn straight from a spectrum: far quicker than a sinogram, and needing only numpy.

Within a small region, back-projected noise is close to stationary. Its spectrum is the kernel's, weighted at
each angle by the variance of the rays in that direction, which is what draws streaks.
"""

import numpy as np
from numpy.typing import NDArray

from ctdenoise.simulation.kernel import Kernel


def noise_texture(
    shape: tuple[int, ...],
    kernel: Kernel,
    rng: np.random.Generator,
    *,
    ray_variance: NDArray | None = None,
    aliasing: float = 0.0,
) -> NDArray[np.float32]:
    """Draw zero-mean noise of SD 1, independently for each slice of a stack.

    `ray_variance` is sampled evenly over 180 degrees, starting from horizontal rays. `aliasing` lifts the
    lowest frequencies, as coarse detectors and pixels do, by that fraction of the peak frequency.
    """
    down, across = np.fft.fftfreq(shape[-2])[:, None], np.fft.rfftfreq(shape[-1])
    power = kernel.noise_power(np.sqrt(down**2 + across**2 + (aliasing * kernel.peak) ** 2))
    if ray_variance is not None:
        angle = np.arctan2(across, down) / np.pi
        power *= np.interp(angle, np.arange(len(ray_variance)) / len(ray_variance), ray_variance, period=1)
    return coloured_noise(shape, power, rng)


def coloured_noise(shape: tuple[int, ...], power: NDArray, rng: np.random.Generator) -> NDArray[np.float32]:
    """Noise of SD 1 with this power at each bin of a slice's real FFT."""
    noise: NDArray = np.fft.irfft2(np.fft.rfft2(rng.standard_normal(shape)) * np.sqrt(power), shape[-2:])
    return (noise / noise.std()).astype(np.float32)
