"""Which patches of an aligned pair agree well enough to train on."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.geometry import Geometry
from ctdenoise.quality.tissues import Tissue

PATCH_TISSUES = (Tissue.LUNG, Tissue.SOFT_TISSUE, Tissue.BONE)
"""A patch counts as one of these; fat goes with soft tissue."""
_SMALLEST_PATCH, _LARGEST_PATCH = 16, 512
_APART = (15, 3, 3)


@dataclass(frozen=True)
class Selection:
    patch: int = 45
    ssim: float = 0.4
    ssim_range: float | None = None
    """In HU, for plain SSIM on the raw patches. Without it, SSIM allows for the pair's own noise."""
    hu_tolerance: float = 20.0
    """The most by which the means of the two patches may differ."""

    def __post_init__(self) -> None:
        if not _SMALLEST_PATCH <= self.patch <= _LARGEST_PATCH:
            raise InputError(f"The patch size must be from {_SMALLEST_PATCH} to {_LARGEST_PATCH}; got {self.patch}.")
        if not -1 <= self.ssim < 1:
            raise InputError(f"The SSIM threshold must be from -1 to below 1; got {self.ssim:g}.")
        if self.ssim_range is not None and not 0 < self.ssim_range < math.inf:
            raise InputError(f"The SSIM range is a width in HU, such as 1500; got {self.ssim_range:g}.")
        if not 0 < self.hu_tolerance < math.inf:
            raise InputError(f"The HU tolerance must be a number above 0; got {self.hu_tolerance:g}.")


class PatchMaps(NamedTuple):
    """Each is (slices, rows, columns) over patches that overlap by half."""

    ssim: NDArray
    hu_difference: NDArray
    tissue: NDArray
    """`Tissue.AIR` where the patch is mostly air, or reaches outside either scan."""

    def accepted(self, selection: Selection) -> NDArray[np.bool_]:
        agree = (self.ssim > selection.ssim) & (np.abs(self.hu_difference) <= selection.hu_tolerance)
        return np.asarray(agree & (self.tissue != Tissue.AIR))

    def acceptance(self, accepted: NDArray) -> dict[str, float | None]:
        """The accepted share of all tissue patches, and of each tissue's."""
        groups = {"all": self.tissue != Tissue.AIR} | {each.label: self.tissue == each for each in PATCH_TISSUES}
        return {name: round(float(accepted[mask].mean()), 4) if mask.any() else None for name, mask in groups.items()}

    def worst(self, count: int) -> list[tuple[int, ...]]:
        """The places where tissue fits worst, worst first, and apart from each other."""
        from scipy.ndimage import uniform_filter

        tissue = self.tissue != Tissue.AIR
        # One poor patch is chance; a misfit spans its neighbours.
        misfit = np.where(tissue, uniform_filter(np.where(tissue, 1 - self.ssim, 0), 3), -np.inf)
        places: list[tuple[int, ...]] = []
        while len(places) < count and np.isfinite(misfit.max()):
            places.append(tuple(map(int, np.unravel_index(misfit.argmax(), misfit.shape))))
            misfit[
                tuple(slice(max(at - by, 0), at + by + 1) for at, by in zip(places[-1], _APART, strict=True))
            ] = -np.inf
        return places


def stride(patch: int) -> int:
    return patch // 2


def patch_geometry(planes: Geometry, patch: int) -> Geometry:
    """Puts each entry of a patch map at its patch's centre."""
    return planes.regridded((stride(patch), stride(patch), 1), start=((patch - 1) / 2, (patch - 1) / 2, 0))


def covering(side: int, patch: int) -> NDArray[np.float32]:
    """(patches, pixels): 1 where a patch covers a pixel, along one axis."""
    offsets = np.arange(side) - np.arange(0, side - patch + 1, stride(patch))[:, None]
    return ((offsets >= 0) & (offsets < patch)).astype(np.float32)


def covered_pixels(accepted: NDArray, shape: tuple[int, ...], patch: int) -> NDArray[np.bool_]:
    """The pixels of one slice that lie in an accepted patch."""
    return np.asarray(covering(shape[0], patch).T @ accepted @ covering(shape[1], patch) > 0)
