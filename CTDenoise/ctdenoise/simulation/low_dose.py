"""Lower-dose noise for real slices. Only the noise is reconstructed and added, so anatomy is not blurred."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.padding import find_padding
from ctdenoise.progress import Progress, silent, track
from ctdenoise.quality.noise import noise_sd, uniform_patches
from ctdenoise.simulation.calibration import measure_noise_gain, photon_estimates, photons_by_slice
from ctdenoise.simulation.kernel import Kernel
from ctdenoise.simulation.scanner import Scanner
from ctdenoise.threads import map_in_threads

ELECTRONIC_VARIANCE = 30.0
"""Zeng et al. (2015) give 10 counts² a reading; each of our views pools three of that scanner's."""

# Scanners filter starved rays, so their noise stops growing.
_FEWEST_COUNTS = 8.0
_MOST_COUNTS = 1e15


def reduce_dose(
    images: NDArray,
    *,
    pixel_mm: float,
    dose: float,
    kernel: Kernel,
    seed: int,
    electronic_variance: float = ELECTRONIC_VARIANCE,
    progress: Progress = silent,
) -> Iterator[NDArray]:
    """Slices as if scanned with `dose` times their own photons, through a bowtie filter (Žabić et al. 2013)."""
    if dose == 1:
        return iter(images)
    scanner = Scanner(images.shape[1:], pixel_mm)
    bowtie = 0.069 + 0.931 * np.exp(-0.5 * (scanner.coarse_rays * pixel_mm / 84.8) ** 2)
    noise_gain = measure_noise_gain(kernel, pixel_mm)

    def survey(image: NDArray) -> tuple[NDArray, list[float]]:
        transmission = (bowtie * np.exp(-scanner.line_integrals(image).clip(max=60))).astype(np.float32)
        return transmission, photon_estimates(image, transmission, scanner, noise_gain=noise_gain)

    surveys = list(track(map_in_threads(survey, images), stage="Measuring noise", total=len(images), progress=progress))
    photons = photons_by_slice([estimates for _, estimates in surveys])

    def add_noise(index: int) -> NDArray:
        rng = np.random.default_rng([seed, index])
        expected = np.maximum(dose * photons[index] * scanner.refine(surveys[index][0]), _FEWEST_COUNTS)
        # The scan already holds the full dose's noise, so only the rest is drawn.
        electronic = rng.normal(0, np.sqrt(electronic_variance * (1 - dose**2)), expected.shape)
        ratio = _poisson_ratio(expected / (1 - dose), rng) + electronic / expected
        return _with_noise(images[index], ratio, scanner, kernel)

    return map_in_threads(add_noise, range(len(images)))


def add_poisson_noise(images: NDArray, *, pixel_mm: float, i0: float, kernel: Kernel, seed: int) -> Iterator[NDArray]:
    """Slices with the plain Poisson noise of `i0` photons a ray added, as in Green et al. (2018)."""
    scanner = Scanner(images.shape[1:], pixel_mm)

    def add_noise(index: int) -> NDArray:
        expected = np.maximum(i0 * np.exp(-scanner.refine(scanner.line_integrals(images[index]))), _FEWEST_COUNTS)
        return _with_noise(
            images[index], _poisson_ratio(expected, np.random.default_rng([seed, index])), scanner, kernel
        )

    return map_in_threads(add_noise, range(len(images)))


def photons_for_noise(images: NDArray, noise_hu: float, *, pixel_mm: float, kernel: Kernel) -> float:
    """The `i0` at which `add_poisson_noise` adds this SD in uniform tissue."""
    sample, i0 = images[np.unique(np.linspace(0, len(images) - 1, 6).astype(int))], 1e5
    # Twice, since starved rays bend the inverse-square law.
    for _ in range(2):
        noisy = np.array(list(add_poisson_noise(sample, pixel_mm=pixel_mm, i0=i0, kernel=kernel, seed=0)))
        (added,) = uniform_patches(sample, noisy - sample)
        if not len(added):
            raise InputError("The scan has too little uniform tissue to match noise in. Pass --i0.")
        i0 *= (noise_sd(added) / noise_hu) ** 2
    return i0


def _poisson_ratio(expected: NDArray, rng: np.random.Generator) -> NDArray:
    """Counts over their expectation."""
    expected = np.minimum(expected, _MOST_COUNTS)
    return rng.poisson(expected) / expected


def _with_noise(image: NDArray, count_ratio: NDArray, scanner: Scanner, kernel: Kernel) -> NDArray:
    # 1 - ratio is -log(ratio) without the logarithm's bias, which scanners correct and which would shift HU.
    return np.where(find_padding(image), image, image + scanner.reconstruct(1 - count_ratio, kernel))
