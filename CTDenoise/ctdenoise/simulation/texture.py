"""CT-like noise drawn straight from a spectrum: far quicker than a sinogram, and needing only numpy.

Within a small region, back-projected noise is close to stationary. Its spectrum is the kernel's, weighted at
each angle by the variance of the rays in that direction, which is what draws streaks.
"""

import numpy as np
from numpy.typing import NDArray

from ctdenoise.simulation.kernel import Kernel


def noise_texture(
    shape: tuple[int, int],
    kernel: Kernel,
    rng: np.random.Generator,
    *,
    ray_variance: NDArray | None = None,
    aliasing: float = 0.0,
) -> NDArray[np.float32]:
    """Draw zero-mean noise of SD 1.

    `ray_variance` is sampled evenly over 180 degrees, starting from horizontal rays. `aliasing` lifts the
    lowest frequencies, as coarse detectors and pixels do, by that fraction of the peak frequency.
    """
    down, across = np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])
    power = kernel.noise_power(np.sqrt(down**2 + across**2 + (aliasing * kernel.peak) ** 2))
    if ray_variance is not None:
        angle = np.arctan2(across, down) / np.pi
        power *= np.interp(angle, np.arange(len(ray_variance)) / len(ray_variance), ray_variance, period=1)
    noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal(shape)) * np.sqrt(power), shape)
    return (noise / noise.std()).astype(np.float32)


def random_kernel(rng: np.random.Generator) -> Kernel:
    """Anything from a soft kernel on small pixels to a bone kernel whose power rises up to Nyquist."""
    peak = rng.uniform(0.05, 0.3) if rng.random() < 0.6 else rng.uniform(0.25, 0.55)
    return Kernel(peak=peak, rise=rng.uniform(0.6, 1.2 + 3 * peak), rolloff=rng.uniform(1.4, 4.5))


def random_ray_variance(rng: np.random.Generator) -> NDArray[np.float64]:
    """The long axis of a body, and now and then narrow fans of rays starved by bone."""
    angle = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    variance = np.exp(rng.exponential(0.6) * np.cos(angle - rng.uniform(0, 2 * np.pi)))
    for _ in range(rng.poisson(0.7)):
        fan = np.exp(rng.uniform(5, 80) * (np.cos(angle - rng.uniform(0, 2 * np.pi)) - 1))
        variance *= 1 + rng.exponential(2.5) * fan
    return variance
