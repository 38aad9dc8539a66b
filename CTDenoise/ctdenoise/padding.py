"""The constant region outside a slice's field of view.

It is found from the values alone: real scans omit the padding tag or get it wrong.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

AIR_HU = -1000
PADDING_HU = -2048
"""What we ourselves pad with."""
# No noise or artefact gives a constant run this far below air.
_CERTAIN_PADDING_HU = -1500
_SMALLEST_AREA = 12


def find_padding(image: NDArray) -> NDArray[np.bool_]:
    """Mark the padding of one slice."""
    if (lowest := image.min()) <= _CERTAIN_PADDING_HU and np.count_nonzero(mask := image == lowest) >= _SMALLEST_AREA:
        return np.asarray(mask)
    for value in np.unique(image[:: max(image.shape[0] - 1, 1), :: max(image.shape[1] - 1, 1)]):
        equal = image == value
        # The field of view is convex, so padding reaches the border along its row and along its column.
        # That sets it apart from real air that the scanner clipped to the same value.
        mask = _reaches_border(equal) & _reaches_border(equal.T).T
        if np.count_nonzero(mask) >= _SMALLEST_AREA:
            return mask
    return np.zeros(image.shape, bool)


def fill_padding(image: NDArray, padding: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Mirror the field of view into the padding, so that a filter meets no false edge there."""
    filled = image.astype(np.float32, order="C")
    targets, sources = _mirror_places(np.packbits(padding).tobytes(), padding.shape)
    flat = filled.reshape(-1)
    flat[targets] = AIR_HU
    flat[targets] = flat[sources]
    return filled


@lru_cache(2)
def _mirror_places(bits: bytes, shape: tuple[int, int]) -> tuple[NDArray, NDArray]:
    """Each padded pixel's flat index, and its mirror image's. Most scans have one padding for all their slices."""
    padding = np.unpackbits(np.frombuffer(bits, np.uint8), count=shape[0] * shape[1]).view(bool).reshape(shape)
    rows, columns = np.nonzero(padding)
    across, across_distance = _mirror(padding, rows, columns)
    down, down_distance = _mirror(padding.T, columns, rows)
    use_row = across_distance <= down_distance
    return rows * shape[1] + columns, np.where(use_row, rows * shape[1] + across, down * shape[1] + columns)


def _inner_span(outside: NDArray[np.bool_]) -> tuple[NDArray, NDArray]:
    """Each row's first and last index that is not outside; an empty row has first > last."""
    width = outside.shape[1]
    first = np.where(outside.all(axis=1), width, outside.argmin(axis=1))
    return first, width - 1 - outside[:, ::-1].argmin(axis=1)


def _reaches_border(equal: NDArray[np.bool_]) -> NDArray[np.bool_]:
    first, last = _inner_span(equal)
    index, first, last = (each.astype(np.int16) for each in (np.arange(equal.shape[1]), first, last))
    return np.asarray((index < first[:, None]) | (index > last[:, None]))


def _mirror(padding: NDArray[np.bool_], rows: NDArray, columns: NDArray) -> tuple[NDArray, NDArray]:
    """For each given pixel, the column that mirrors it within its row, and how far away that is."""
    first, last = (end[rows] for end in _inner_span(padding))
    mirrored = np.clip(2 * np.clip(columns, first, last) - columns, first, last)
    empty = first > last
    return np.where(empty, columns, mirrored), np.where(empty, np.inf, np.abs(mirrored - columns))
