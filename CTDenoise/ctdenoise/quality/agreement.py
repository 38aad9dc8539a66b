"""Scoring how well the patches of two scans on one grid line up."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, uniform_filter

from ctdenoise.errors import InputError
from ctdenoise.padding import AIR_HU
from ctdenoise.progress import Progress, silent, track
from ctdenoise.quality.fidelity import SSIM_WINDOW, ssim_map
from ctdenoise.quality.patches import PatchMaps, Selection, covering
from ctdenoise.quality.tissues import Tissue, find_tissues
from ctdenoise.threads import map_in_threads

# Chosen by Testing/benchmarks/selection.py.
BLUR_PIXELS = 0.7
BACKGROUND_PIXELS = 3
NOISE_ALLOWANCE = 1.5
_CHANCE_COVARIANCE = 0.2
_NOISE_VARIES_BY = 6

_FLATTEST = 0.15
_LEAST_VARIANCE = 0.25
_NOISE_OVER_MEDIAN = 3.0  # 2.2 for Gaussian noise; more, so that flat patches decide where there are any.
_BODY_HU = -950
_SLICES_FOR_SHIFTS = 12
_CHANCE_RATIO = 1.15


class Agreement(NamedTuple):
    maps: PatchMaps
    structure_ssim: NDArray
    """The noise-aware SSIM of those patches that hold enough detail to show a misfit."""


class _PatchMeans:
    def __init__(self, shape: tuple[int, ...], patch: int) -> None:
        if min(shape) < patch:
            raise InputError(f"The slices are {shape[1]} x {shape[0]} pixels, smaller than a patch of {patch}.")
        self._down, self._across = covering(shape[0], patch) / patch, covering(shape[1], patch).T / patch

    def __call__(self, image: NDArray) -> NDArray:
        return np.asarray(self._down @ image.astype(np.float32, copy=False) @ self._across)


def measure_agreement(
    normal: NDArray, low: NDArray, valid: NDArray, *, pixel_mm: float, selection: Selection, progress: Progress = silent
) -> Agreement:
    """The arrays are stacks of acquired slices.

    On raw patches no SSIM range serves: a narrow one rejects aligned patches for their noise, and a wide one passes
    all. So SSIM is taken on fine detail alone, without the low-dose noise in its variance, and with a stabilising
    constant that follows the pair's own noise.
    """
    means = _PatchMeans(normal.shape[1:], selection.patch)

    def measure(index: int) -> tuple[NDArray, ...]:
        first, second = (np.where(valid[index], each[index], np.float32(AIR_HU)) for each in (normal, low))
        tissue = _patch_tissues(first, valid[index], means, pixel_mm)
        ssim, structured = _noise_aware_ssim(
            _detail(first), _detail(second), first > _BODY_HU, tissue != Tissue.AIR, means
        )
        chosen = _plain_ssim(first, second, selection.ssim_range, means) if selection.ssim_range else ssim
        return chosen, means(second - first), tissue, ssim[structured]

    results = map_in_threads(measure, range(len(normal)))
    *maps, structure = zip(*track(results, stage="Comparing", total=len(normal), progress=progress), strict=True)
    return Agreement(PatchMaps(*map(np.array, maps)), np.concatenate(structure))


def is_aligned(normal: NDArray, low: NDArray, *, pixel_mm: float) -> bool:
    """Whether nearly every detailed patch fits as well where it lies as one pixel or slice away."""
    if normal.shape != low.shape or min(normal.shape[1:]) < Selection.patch:
        return False
    means, best = _PatchMeans(normal.shape[1:], Selection.patch), []
    for index in np.unique(np.linspace(0, len(normal) - 1, _SLICES_FOR_SHIFTS).astype(int)):
        first, second = (_detail(each[index].clip(AIR_HU, None)) for each in (normal, low))
        tissue = _patch_tissues(normal[index], np.ones(normal.shape[1:]), means, pixel_mm) != Tissue.AIR
        ssim, structured = _noise_aware_ssim(first, second, normal[index] > _BODY_HU, tissue, means)
        moved = [np.roll(second, step, axis) for step in (-1, 1) for axis in (0, 1)]
        moved += [_detail(low[near].clip(AIR_HU, None)) for near in (index - 1, index + 1) if 0 <= near < len(low)]
        errors = [means(np.square(first - each)) for each in (second, *moved)]
        # Along a straight edge, or where neighbouring slices are alike, chance decides which fits best.
        fits = errors[0] < _CHANCE_RATIO * np.min(errors[1:], axis=0)
        best += (fits & (ssim > Selection.ssim))[structured].tolist()
    return bool(best) and bool(np.mean(best) > 0.9)


def _detail(image: NDArray) -> NDArray[np.float32]:
    blurred = gaussian_filter(image, BLUR_PIXELS, truncate=2.5, output=np.float32)
    return np.asarray(blurred - uniform_filter(blurred, BACKGROUND_PIXELS))


def _noise_aware_ssim(
    first: NDArray, second: NDArray, body: NDArray, tissue: NDArray, means: _PatchMeans
) -> tuple[NDArray, NDArray]:
    """Of two images' detail. `body` marks pixels, and `tissue` patches."""
    own, other, shared = means(first * first), means(second * second), means(first * second)
    if not (tissue.any() and body.any()):
        return np.zeros_like(own), tissue
    own_noise, other_noise = _noise_variance(own[tissue], first[body]), _noise_variance(other[tissue], second[body])
    constant = NOISE_ALLOWANCE * own_noise + _CHANCE_COVARIANCE * np.sqrt(own_noise * other_noise)
    other = np.maximum(own, other - _NOISE_VARIES_BY * other_noise)
    return (2 * shared + constant) / (own + other + constant), tissue & (own > 2 * constant)


def _noise_variance(patch_variances: NDArray, detail: NDArray) -> float:
    """In the flattest patches, all the detail is noise. Where each patch holds an edge, most pixels still do not."""
    from_pixels = _NOISE_OVER_MEDIAN * np.median(np.square(detail[::3]))
    return float(max(min(np.quantile(patch_variances, _FLATTEST), from_pixels), _LEAST_VARIANCE))


def _plain_ssim(first: NDArray, second: NDArray, data_range: float, means: _PatchMeans) -> NDArray:
    inner = ssim_map((first + 1024) / data_range, (second + 1024) / data_range)
    return means(np.pad(inner, SSIM_WINDOW // 2, mode="edge"))


def _patch_tissues(image: NDArray, valid: NDArray, means: _PatchMeans, pixel_mm: float) -> NDArray[np.uint8]:
    tissues = find_tissues(image, pixel_mm)
    air, lung, bone = (means(tissues == each) for each in (Tissue.AIR, Tissue.LUNG, Tissue.BONE))
    conditions = [(air > 0.5) | (means(valid == 0) > 0), lung > 0.3, bone > 0.1]
    return np.select(conditions, [Tissue.AIR, Tissue.LUNG, Tissue.BONE], Tissue.SOFT_TISSUE).astype(np.uint8)
