"""The plain shift between two scans, which elastix cannot find once they no longer overlap."""

from itertools import product

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from ctdenoise.geometry import Geometry
from ctdenoise.scan import Scan

_STEP_MM = 7
_FEWEST_STEPS, _MOST_STEPS = 6, 200
_LEAST_OVERLAP = 0.5
_OVERLAP_BONUS = 0.1


def find_shift(fixed: Scan, moving: Scan) -> NDArray[np.float64]:
    """What to add to the fixed scan's points, by correlation over every shift at once. NaN voxels do not count."""
    boxes = [_bounds(scan) for scan in (fixed, moving)]
    extents = np.array([high - low for low, high in boxes])
    step = np.maximum(np.minimum(_STEP_MM, extents.min(axis=0) / _FEWEST_STEPS), extents.max(axis=0) / _MOST_STEPS)
    first, second = (_on_patient_axes(scan, *box, step) for scan, box in zip((fixed, moving), boxes, strict=True))
    images = [np.nan_to_num(each) for each in (first, second)] + [np.isfinite(each) for each in (first, second)]
    correlation = sitk.GetArrayFromImage(
        sitk.MaskedFFTNormalizedCorrelation(
            *(sitk.GetImageFromArray(each.astype(np.float32)) for each in images), 0, _LEAST_OVERLAP
        )
    )
    # Along a body, slices look alike, and a small overlap can correlate better by chance.
    shares = [np.convolve(np.ones(a), np.ones(b)) / min(a, b) for a, b in zip(first.shape, second.shape, strict=True)]
    correlation += _OVERLAP_BONUS * np.einsum("i,j,k", *shares)
    offset = np.subtract(np.unravel_index(correlation.argmax(), correlation.shape), np.subtract(second.shape, 1))
    return np.asarray(boxes[1][0] - boxes[0][0] - offset[::-1] * step)


def _bounds(scan: Scan) -> tuple[NDArray, NDArray]:
    corners = scan.geometry.to_points(list(product(*((0, side - 1) for side in scan.voxels.shape[::-1]))))
    return corners.min(axis=0), corners.max(axis=0)


def _on_patient_axes(scan: Scan, low: NDArray, high: NDArray, step: NDArray) -> NDArray:
    shape = tuple(((high - low) / step + 1.001).astype(int)[::-1])
    indices = scan.geometry.to_indices(Geometry.from_parts(spacing=step, origin=low).all_points(shape))
    values = map_coordinates(scan.voxels, np.moveaxis(indices.round(4), -1, 0)[::-1], order=1, cval=np.nan)
    return np.asarray(values.clip(-1000, 500))
