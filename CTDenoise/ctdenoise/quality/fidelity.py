"""How near a slice is to its reference, after clipping both to a window."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctdenoise.quality.windows import Window

SSIM_WINDOW = 7


class Fidelity(NamedTuple):
    psnr: float
    ssim: float
    rmse: float
    """In HU."""


def fidelity(image: NDArray, reference: NDArray, window: Window, mask: NDArray | None = None) -> Fidelity:
    first, second = window.scale(image), window.scale(reference)
    errors, similarities = np.square(first - second), ssim_map(first, second)
    if mask is not None:
        inner = np.s_[SSIM_WINDOW // 2 : -(SSIM_WINDOW // 2)]
        errors, similarities = errors[mask], similarities[mask[inner, inner]]
    error = float(errors.mean())
    psnr = -10 * math.log10(error) if error else math.inf
    return Fidelity(psnr, float(similarities.mean()), math.sqrt(error) * (window.high - window.low))


def ssim_map(first: NDArray, second: NDArray) -> NDArray[np.float32]:
    """SSIM with scikit-image's defaults for a range of 1, wherever the 7x7 window fits wholly inside."""
    # Sums and differences need four window means where the usual form needs five.
    total, difference = first + second, first - second
    mean_total, mean_difference = np.square(_window_mean(total)), np.square(_window_mean(difference))
    unbiased = SSIM_WINDOW**2 / (SSIM_WINDOW**2 - 1)
    spread_total = unbiased * (_window_mean(np.square(total)) - mean_total) + 2 * 0.03**2
    spread_difference = unbiased * (_window_mean(np.square(difference)) - mean_difference)
    mean_total += 2 * 0.01**2
    luminance = (mean_total - mean_difference) / (mean_total + mean_difference)
    return np.asarray(luminance * (spread_total - spread_difference) / (spread_total + spread_difference))


def _window_mean(image: NDArray) -> NDArray:
    for _ in range(2):
        count = len(image) - SSIM_WINDOW + 1
        total = image[:count].copy(order="K")
        for shift in range(1, SSIM_WINDOW):
            total += image[shift : shift + count]
        image = total.T
    return image / SSIM_WINDOW**2
