"""Round lesions of known size and contrast, and places to put them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import ndtr

from ctdenoise.quality.tissues import Tissue, find_tissues

_EDGE_BLUR_PIXELS = 0.6
_CLEAR_MM = 3


@dataclass(frozen=True)
class Lesion:
    diameter_mm: float
    contrast_hu: float
    tissue: Tissue = Tissue.LUNG

    def __str__(self) -> str:
        return f"{self.diameter_mm:g} mm, {self.contrast_hu:+g} HU in {self.tissue.label}"

    def reach(self, pixel_mm: float) -> int:
        """Pixels from its centre to the edge of its `image`."""
        return int(np.ceil(self.diameter_mm / 2 / pixel_mm)) + 4

    def image(self, pixel_mm: float, offset_mm: float = 0) -> NDArray[np.float32]:
        """The sphere's section at this distance from its centre, in HU, with the soft edge that a scanner gives."""
        rows, columns = np.ogrid[(span := slice(-self.reach(pixel_mm), self.reach(pixel_mm) + 1)), span]
        inside = self.diameter_mm / 2 / pixel_mm - np.hypot(np.hypot(rows, columns), offset_mm / pixel_mm)
        return (self.contrast_hu * ndtr(inside / _EDGE_BLUR_PIXELS)).astype(np.float32)


def window_at(site: NDArray, reach: int) -> tuple[slice, slice]:
    row, column = site
    return slice(row - reach, row + reach + 1), slice(column - reach, column + reach + 1)


def clear_sites(
    image: NDArray, lesion: Lesion, *, pixel_mm: float, count: int, tissue: Tissue | None = None
) -> NDArray:
    """Up to `count` (row, column) places, well apart, that lie in its tissue and hold no vessel or edge."""
    reach = lesion.reach(pixel_mm)
    side = 2 * int(np.ceil((lesion.diameter_mm / 2 + _CLEAR_MM) / pixel_mm)) + 1
    smooth = ndimage.gaussian_filter(image.astype(np.float32), 2)
    roughness = ndimage.maximum_filter(smooth, side) - ndimage.minimum_filter(smooth, side)
    free = ndimage.minimum_filter(find_tissues(image, pixel_mm) == (tissue or lesion.tissue), side)
    free &= np.pad(np.ones(np.maximum(np.subtract(free.shape, 4 * reach), 0), bool), 2 * reach)[
        : len(free), : free.shape[1]
    ]
    # Any of the flatter half will do. The very flattest would be those where the noise happens to be low.
    candidates = np.argwhere(free & (roughness <= np.median(roughness[free]))) if free.any() else np.empty((0, 2), int)
    sites: list[NDArray] = []
    for site in np.random.default_rng(0).permutation(candidates):
        if len(sites) == count:
            break
        if free[tuple(site)]:
            sites.append(site)
            free[tuple(slice(max(at - 3 * reach, 0), at + 3 * reach + 1) for at in site)] = False
    return np.array(sites, int).reshape(-1, 2)


def with_lesions(
    image: NDArray, lesion: Lesion, sites: NDArray, *, pixel_mm: float, offset_mm: float = 0
) -> NDArray[np.float32]:
    result = image.astype(np.float32)
    for site in sites:
        result[window_at(site, lesion.reach(pixel_mm))] += lesion.image(pixel_mm, offset_mm)
    return result
