"""Working out a scan's kernel and photon flux from the noise that it already holds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from ctdenoise.quality.noise import REGION_SIZE, detrend, radial_noise_power, uniform_regions
from ctdenoise.simulation.kernel import KERNELS, Kernel
from ctdenoise.simulation.scanner import Scanner

NOMINAL_PHOTONS = 1e6
"""For a scan with no measurable noise: about 100 mAs, spread over our rays."""

_LEAST_NOISE_HU = 1.0
_NEIGHBOURS = 3
_SLICES_FOR_KERNEL = 24


def fit_kernel(images: Sequence[NDArray] | NDArray) -> Kernel:
    """The kernel whose spectrum is nearest to that of the scan's noise."""
    sample = images[:: max(len(images) // _SLICES_FOR_KERNEL, 1)]
    patches = [image[region] for image in sample for region in _noisy_regions(image)]
    if not patches:
        return KERNELS["standard"]
    # The lowest ring holds as much anatomy as noise.
    frequency, power = (values[1:] for values in radial_noise_power(np.stack(patches)))

    def misfit(guess: NDArray) -> NDArray:
        return np.sqrt(guess[0] * Kernel(*guess[1:]).noise_power(frequency)) - np.sqrt(power / power.max())

    fit = least_squares(misfit, [1, 0.25, 1, 3], bounds=([0.1, 0.03, 0.5, 1], [10, 0.6, 3, 5]))
    return Kernel(*(round(float(value), 3) for value in fit.x[1:]))


def photon_estimates(image: NDArray, transmission: NDArray, scanner: Scanner, *, noise_gain: float) -> list[float]:
    """From each uniform region, the central flux that would leave the noise measured there."""
    middle = (REGION_SIZE - 1) / 2
    return [
        noise_gain
        * float(np.mean(1 / scanner.through(transmission, rows.start + middle, columns.start + middle)))
        / float(detrend(image[rows, columns]).var())
        for rows, columns in _noisy_regions(image)
    ]


def measure_noise_gain(kernel: Kernel, pixel_mm: float) -> float:
    """The variance in HU² that a region shows when every ray has a variance of 1."""
    tiles = 8
    scanner = Scanner((tiles * REGION_SIZE,) * 2, pixel_mm)
    image = scanner.reconstruct(np.random.default_rng(0).standard_normal(scanner.sinogram_shape), kernel)
    return float(detrend(image.reshape(tiles, REGION_SIZE, tiles, REGION_SIZE).swapaxes(1, 2)).var())


def photons_by_slice(estimates: list[list[float]]) -> NDArray[np.float64]:
    """Pool each slice's estimates with its neighbours': tube current changes along the patient, but slowly."""
    measured = [index for index, found in enumerate(estimates) if found]
    if not measured:
        return np.full(len(estimates), NOMINAL_PHOTONS)
    pooled = [
        np.median(np.concatenate(estimates[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]))
        for index in measured
    ]
    return np.asarray(np.interp(np.arange(len(estimates)), measured, pooled))


def _noisy_regions(image: NDArray) -> list[tuple[slice, slice]]:
    return [region for region in uniform_regions(image, count=10) if detrend(image[region]).std() > _LEAST_NOISE_HU]
