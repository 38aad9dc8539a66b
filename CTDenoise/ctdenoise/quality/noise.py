"""The noise in a scan, measured where its tissue is uniform."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ctdenoise.blocks import block_means

REGION_SIZE = 24
_BLOCK = 4
_FAT_TO_ENHANCED_BLOOD_HU = (-200, 400)


def uniform_regions(image: NDArray, *, count: int = 6, size: int = REGION_SIZE) -> list[tuple[slice, slice]]:
    """Find up to `count` separate squares of soft tissue with the least structure, flattest first.

    Structure is judged on block means, which hold little of the noise, so the choice hardly biases its SD.
    """
    span = size // _BLOCK
    if min(image.shape) < size:
        return []
    blocks = block_means(image, _BLOCK, _BLOCK).astype(np.float64)
    windows = sliding_window_view(blocks, (span, span))
    low, high = _FAT_TO_ENHANCED_BLOOD_HU
    is_tissue = (windows.min(axis=(2, 3)) > low) & (windows.max(axis=(2, 3)) < high)
    structure = np.where(is_tissue, windows.std(axis=(2, 3)), np.inf)
    # A region far rougher than the best holds an edge.
    limit = min(1.5 * structure.min() + 1, high - low)
    regions: list[tuple[slice, slice]] = []
    while len(regions) < count and structure.min() <= limit:
        row, column = (int(index) for index in np.unravel_index(structure.argmin(), structure.shape))
        structure[max(row - span + 1, 0) : row + span, max(column - span + 1, 0) : column + span] = np.inf
        top, left = row * _BLOCK, column * _BLOCK
        regions.append((slice(top, top + size), slice(left, left + size)))
    return regions


def detrend(patches: NDArray) -> NDArray[np.float64]:
    """Subtract from each square patch the plane that fits it best."""
    size = patches.shape[-1]
    rows, columns = np.indices((size, size)).reshape(2, -1)
    basis, _ = np.linalg.qr(np.stack([np.ones(size * size), rows, columns], axis=1))
    flat = patches.reshape(-1, size * size).astype(np.float64)
    return (flat - flat @ basis @ basis.T).reshape(patches.shape)


def noise_sd(patches: NDArray) -> float:
    """The noise SD of uniform patches: the median over them, so that a stray edge does not count."""
    return float(np.median(detrend(patches).std(axis=(-2, -1))))


def uniform_patches(guide: NDArray, *volumes: NDArray, slices: int = 24, size: int = REGION_SIZE) -> list[NDArray]:
    """From each stack of slices, the squares that are uniform tissue in `guide`; empty if it has none."""
    regions = [
        (index, *region)
        for index in np.unique(np.linspace(0, len(guide) - 1, slices).round().astype(int))
        for region in uniform_regions(guide[index], size=size)
    ]
    return [np.array([volume[region] for region in regions]) for volume in volumes]


def scan_noise(planes: NDArray, *, slices: int = 24) -> float | None:
    """The noise SD in a scan's uniform soft tissue, if it has any."""
    (patches,) = uniform_patches(planes, planes, slices=slices)
    return noise_sd(patches) if len(patches) else None


def mean_frequency(patches: NDArray) -> float:
    """Of the noise, in cycles a pixel. The lower it is, the blotchier the noise looks."""
    frequency, power = radial_noise_power(patches)
    return float(frequency @ power / max(power.sum(), 1e-30))


def radial_noise_power(patches: NDArray) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The noise power spectrum averaged over rings: frequencies in cycles a pixel, and power in HU² pixel²."""
    size = patches.shape[-1]
    power = (np.abs(np.fft.fft2(detrend(patches))) ** 2).mean(axis=0) / size**2
    ring = np.rint(radial_frequency((size, size)) * size).astype(int).ravel()
    mean_power = np.bincount(ring, power.ravel()) / np.bincount(ring)
    rings = np.arange(1, size // 2 + 1)
    return rings / size, mean_power[rings]


def radial_frequency(shape: tuple[int, ...]) -> NDArray[np.float64]:
    """The distance from zero, in cycles a pixel, of each bin of a 2-D FFT."""
    return np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.fftfreq(shape[1]))
