"""S3, the spectral and spatial sharpness of Vu, Phan and Chandler (2012). Grey values run from 0 to 255."""

from functools import cache
from itertools import combinations, product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft
from scipy.special import expit

from ctdenoise.quality.windows import Window

_BLOCK, _STEP = 32, 8
_BLOCKS_AT_ONCE = 256


def sharpness(image: NDArray, window: Window, mask: NDArray | None = None) -> float:
    """The mean of the sharpest hundredth of the slice."""
    values = sharpness_map(image, window)
    values = values.ravel() if mask is None else values[mask]
    count = max(len(values) // 100, 1)
    return float(np.sort(values)[-count:].mean())


def sharpness_map(image: NDArray, window: Window) -> NDArray[np.float32]:
    grey = 255 * window.scale(image)
    return np.sqrt(spectral_map(grey) * spatial_map(grey))


def spectral_map(grey: NDArray) -> NDArray[np.float32]:
    """S1: how slowly the spectrum falls around each pixel, where there is contrast enough to see."""
    padded = np.pad(grey, [(_BLOCK // 2, _BLOCK // 2 + -side % _STEP) for side in grey.shape], mode="symmetric")
    blocks = sliding_window_view(padded, (_BLOCK, _BLOCK))[::_STEP, ::_STEP]
    visible, values = np.argwhere(_has_contrast(padded)), np.zeros(blocks.shape[:2], np.float32)
    for start in range(0, len(visible), _BLOCKS_AT_ONCE):
        chosen = tuple(visible[start : start + _BLOCKS_AT_ONCE].T)
        values[chosen] = expit(-3 * (spectral_slope(blocks[chosen]) - 2))
    return _enlarged(values, grey.shape, offset=_STEP // 2)


def spectral_slope(blocks: NDArray) -> NDArray:
    """For each 32x32 block, the exponent with which its amplitude spectrum falls."""
    taper = np.hanning(_BLOCK + 2)[1:-1].astype(np.float32)
    magnitude = np.abs(fft.rfft2(blocks * np.outer(taper, taper)))
    magnitude[:, 0, 0] = (magnitude[:, 0, 1] + magnitude[:, 1, 0]) / 2
    rings = np.log(magnitude.reshape(len(blocks), -1) @ _ring_means() + 1e-12)
    radii = np.log(np.arange(1, _BLOCK // 2 + 1))
    radii -= radii.mean()
    return np.asarray(-(rings @ radii) / (radii @ radii))


def spatial_map(grey: NDArray) -> NDArray[np.float32]:
    """S2: the largest total variation of any 2x2 pixels nearby."""
    maps = []
    for offset in (0, _STEP // 2):
        padded = np.pad(grey, [(offset, -(side + offset) % _STEP + 1) for side in grey.shape], mode="symmetric")
        corners = padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]
        variation = np.asarray(sum(np.abs(first - second) for first, second in combinations(corners, 2)))
        largest = _pooled(np.maximum, variation, size=_STEP - 1, step=_STEP)
        maps.append(_enlarged(largest / (4 * 255), grey.shape, offset=offset))
    return np.asarray(np.maximum(*maps), np.float32)


def _has_contrast(grey: NDArray) -> NDArray[np.bool_]:
    luminance = (0.7656 + 0.0364 * grey) ** 2.2
    total, high, low = (_pooled(kind, luminance, size=8, step=4) for kind in (np.add, np.maximum, np.minimum))
    mean = total / 64
    passes = (np.where(mean > 127.5, 255 - mean, mean) > 2) & (high - low > 5)
    return _pooled(np.logical_or, passes, size=7, step=2)


def _pooled(combine: np.ufunc, image: NDArray, *, size: int, step: int) -> NDArray:
    for _ in range(2):
        last = len(image) - size + 1
        result = image[:last:step].copy(order="K")
        for shift in range(1, size):
            combine(result, image[shift : last + shift : step], out=result)
        image = result.T
    return image


def _enlarged(values: NDArray, shape: tuple[int, ...], *, offset: int) -> NDArray:
    return values.repeat(_STEP, axis=0).repeat(_STEP, axis=1)[offset : offset + shape[0], offset : offset + shape[1]]


@cache
def _ring_means() -> NDArray[np.float32]:
    """From half a spectrum to the mean of 360 bilinear samples on each ring."""
    half = _BLOCK // 2
    weights = np.zeros((_BLOCK, half + 1, half), np.float32)
    radius, angle = np.meshgrid(np.arange(1, half + 1), np.radians(np.arange(360)))
    down, across = radius * np.sin(angle), radius * np.cos(angle)
    for row, column in product((np.floor(down), np.floor(down) + 1), (np.floor(across), np.floor(across) + 1)):
        share = (1 - abs(down - row)) * (1 - abs(across - column)) / 360
        sign = np.where(column % _BLOCK > half, -1, 1)
        np.add.at(weights, ((sign * row).astype(int) % _BLOCK, (sign * column).astype(int) % _BLOCK, radius - 1), share)
    return weights.reshape(-1, half)
