"""Regions that a user marked."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctdenoise.geometry import Geometry


def inside_boxes(
    boxes: Sequence[Geometry], grid: Geometry, shape: tuple[int, ...], *, reach: float = 0
) -> NDArray[np.bool_]:
    """The grid's nodes that lie in a box, or within `reach` nodes of one in their own slice."""
    inside = np.zeros(shape, bool)
    rows, columns = np.ogrid[: shape[1], : shape[2]]
    for box in boxes:
        to_box = (np.linalg.inv(box.affine) @ grid.affine)[:3]
        for index in range(len(inside)):
            within = [
                abs(x * columns + y * rows + (z * index + offset)) <= 0.5 + reach * (abs(x) + abs(y))
                for x, y, z, offset in to_box
            ]
            inside[index] |= np.all(within, axis=0)
    return inside
