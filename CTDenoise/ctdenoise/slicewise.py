"""Replacing a scan's slices one by one, without ever holding a second copy in floating point."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.scan import Scan, fits_int16


def store_planes(
    scan: Scan, planes: Iterable[NDArray], *, in_place: bool = False, order: Sequence[int] = ()
) -> NDArray:
    """Collect new values for `scan.planes()` into an array laid out like the scan's voxels."""
    voxels = scan.voxels if in_place else np.empty_like(scan.voxels)
    view = scan.planes(voxels)
    for index, plane in zip(order or range(len(view)), planes, strict=True):
        values = rounded_like(voxels, plane)
        if voxels.dtype == np.int16 and values.dtype != np.int16:
            voxels = voxels.astype(np.float32)
            view = scan.planes(voxels)
        view[index] = values
    return voxels


def rounded_like(voxels: NDArray, plane: NDArray) -> NDArray:
    """Whole HU for a scan that has them, as int16 if they fit."""
    if voxels.dtype.kind == "f":
        return plane
    whole: NDArray = np.rint(plane)
    return whole.astype(np.int16) if fits_int16(whole) else whole


def blend(original: NDArray, denoised: NDArray, strength: float) -> NDArray[np.float32]:
    """original + strength · (denoised - original)."""
    result: NDArray[np.float32] = np.subtract(denoised, original, dtype=np.float32)
    result *= strength
    result += original
    return result


def check_strength(strength: float) -> float:
    if not 0 <= strength <= 1:
        raise InputError(f"The strength must be between 0 and 1; got {strength:g}.")
    return strength
