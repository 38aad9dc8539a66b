"""The noise in a scan, measured where its tissue is uniform."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

REGION_SIZE = 24
_BLOCK = 4
_FAT_TO_ENHANCED_BLOOD_HU = (-200, 400)


def uniform_regions(image: NDArray, *, count: int = 6) -> list[tuple[slice, slice]]:
    """Find up to `count` separate squares of soft tissue with the least structure, flattest first.

    Structure is judged on block means, which hold little of the noise, so the choice hardly biases its SD.
    """
    span = REGION_SIZE // _BLOCK
    height, width = (side // _BLOCK for side in image.shape)
    if min(height, width) < span:
        return []
    blocks = image[: height * _BLOCK, : width * _BLOCK].reshape(height, _BLOCK, width, _BLOCK).mean(axis=(1, 3))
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
        regions.append((slice(top, top + REGION_SIZE), slice(left, left + REGION_SIZE)))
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
