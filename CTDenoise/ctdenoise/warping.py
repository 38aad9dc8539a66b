"""Carrying a scan's voxels onto another grid."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, map_coordinates, spline_filter

from ctdenoise.deformation import Deformation
from ctdenoise.padding import AIR_HU, fill_padding, find_padding
from ctdenoise.progress import Progress, silent, track
from ctdenoise.scan import Scan
from ctdenoise.threads import map_in_threads

# Below this blur lies most of the anatomy, and little of the noise of any kernel.
_ANATOMY_BLUR_PIXELS = 2.0

_Lookup = Callable[[NDArray, NDArray], NDArray]


def padding_of(scan: Scan) -> NDArray[np.bool_]:
    padding = np.empty(scan.voxels.shape, bool)
    for plane, found in zip(scan.planes(padding), map_in_threads(find_padding, scan.planes()), strict=True):
        plane[...] = found
    return padding


def warp(
    source: Scan,
    deformation: Deformation,
    *,
    onto: Scan,
    keep_noise: bool,
    excluded: NDArray[np.bool_] | None = None,
    progress: Progress = silent,
) -> tuple[NDArray, NDArray[np.bool_]]:
    """The source's values on the grid of `onto`, and where they are valid; elsewhere they are air.

    Interpolation averages noise away. With `keep_noise`, only a blurred copy is interpolated, and the rest comes
    from the nearest voxel. Without it, cubic splines keep the anatomy sharp.
    """
    invalid = padding_of(source)
    filled = np.empty(source.voxels.shape, np.float32)
    for plane, image, padding in zip(*map(source.planes, (filled, source.voxels, invalid)), strict=True):
        plane[...] = fill_padding(image, padding)
    if excluded is not None:
        invalid |= excluded
    lookup = _noise_keeping(filled, source) if keep_noise else _cubic(filled)
    last = np.array(source.voxels.shape)[:, None, None] - 1
    voxels, valid = np.empty(onto.voxels.shape, source.voxels.dtype), np.empty(onto.voxels.shape, bool)

    def warp_slice(index: int) -> None:
        indices = deformation.source_indices(onto, index, source.geometry)
        inside = ((indices >= -0.5) & (indices < last + 0.5)).all(axis=0)
        indices = indices.clip(0, last)[:, inside]
        nearest = np.ravel_multi_index(tuple(np.rint(indices).astype(np.intp)), source.voxels.shape)
        values, usable = lookup(indices, nearest), ~invalid.take(nearest)
        if voxels.dtype.kind == "i":
            values = np.rint(values).clip(-(2**15), 2**15 - 1)
        voxels[index], valid[index] = AIR_HU, False
        voxels[index][inside], valid[index][inside] = np.where(usable, values, AIR_HU), usable

    list(track(map_in_threads(warp_slice, range(len(voxels))), stage="Warping", total=len(voxels), progress=progress))
    return voxels, valid


def _noise_keeping(detail: NDArray, source: Scan) -> _Lookup:
    anatomy = np.empty_like(detail)
    blurred = map_in_threads(lambda image: gaussian_filter(image, _ANATOMY_BLUR_PIXELS), source.planes(detail))
    for plane, image in zip(source.planes(anatomy), blurred, strict=True):
        plane[...] = image
    detail -= anatomy
    return lambda indices, nearest: map_coordinates(anatomy, indices, order=1, mode="nearest") + detail.take(nearest)


def _cubic(values: NDArray) -> _Lookup:
    spline_filter(values, output=values, mode="mirror")
    return lambda indices, nearest: map_coordinates(values, indices, mode="mirror", prefilter=False)
