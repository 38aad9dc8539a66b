"""The small images that registration works on."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from ctdenoise.blocks import block_means
from ctdenoise.padding import AIR_HU, find_padding
from ctdenoise.scan import Scan
from ctdenoise.threads import map_in_threads

_FEWEST_VOXELS = 8
# Bone's contrast would outweigh the lung's, and ribs slide against it.
_CLIP_HU = (AIR_HU, 300)
_NEIGHBOURHOOD_MM = 4
_FAINT_HU = 60


def shrink(scan: Scan, voxel_mm: float) -> Scan:
    """Means over blocks of about this size, which also hold less noise. Those that touch padding are NaN."""
    planes, geometry = scan.planes(), scan.plane_geometry()
    size = np.array(planes.shape[::-1])
    block = np.clip(np.floor(voxel_mm / geometry.spacing + 0.4), 1, np.maximum(size // _FEWEST_VOXELS, 1)).astype(int)
    across, down, through = block.tolist()

    def mean_of(index: int) -> NDArray:
        slab = planes[index * through : (index + 1) * through]
        total = sum(
            block_means(np.where(find_padding(image), np.float32("nan"), image), down, across) for image in slab
        )
        return np.asarray(total / through)

    voxels = np.array(list(map_in_threads(mean_of, range(len(planes) // through))), np.float32)
    return Scan(voxels, geometry.regridded(block, start=(block - 1) / 2))


def without_padding(scan: Scan) -> Scan:
    return replace(scan, voxels=np.nan_to_num(scan.voxels, nan=AIR_HU))


def normalise_locally(scan: Scan) -> Scan:
    """Give small vessels the weight of the chest wall, whatever the lung's inflation has done to its HU."""
    sigma = _NEIGHBOURHOOD_MM / scan.geometry.spacing[::-1]
    values = scan.voxels.clip(*_CLIP_HU)
    detail = values - gaussian_filter(values, sigma, truncate=2.5)
    spread = np.sqrt(gaussian_filter(np.square(detail), sigma, truncate=2.5) + _FAINT_HU**2)
    return replace(scan, voxels=200 * detail / spread + 0.3 * values)
