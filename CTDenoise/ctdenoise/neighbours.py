"""Which slices a network sees beside the one that it denoises."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

NEAREST_MM = 0.75
"""Nearer slices share most of their noise, so they add little."""
FARTHEST_MM = 8.5
"""Farther ones show other anatomy."""


def find_neighbours(positions_mm: ArrayLike) -> NDArray[np.intp]:
    """For slices in order, rows of three indices: the slice, its neighbour before and its neighbour after.

    Before is the lower position, whichever way the file runs. A slice stands in for a neighbour that it lacks.
    """
    along = np.asarray(positions_mm, float)
    if along[0] > along[-1]:
        return len(along) - 1 - find_neighbours(along[::-1])[::-1]
    own = np.arange(len(along))
    # The slack keeps rounded positions from tipping the choice.
    nearest = NEAREST_MM - 0.025
    before, after = np.searchsorted(along, along - nearest, "right") - 1, np.searchsorted(along, along + nearest)
    slabs = np.stack([own, before, after], axis=1)
    slabs = np.where((slabs >= 0) & (slabs < len(along)), slabs, own[:, None])
    return np.where(np.abs(along[slabs] - along[:, None]) <= FARTHEST_MM, slabs, own[:, None])


def drop_neighbours(slabs: NDArray, rng: np.random.Generator) -> None:
    """For training: leave some (count, 3, rows, columns) slabs like a scan's last slice, or like a slice alone."""
    for slab, chance in zip(slabs, rng.random(len(slabs)), strict=True):
        if chance < 0.2:
            slab[slice(1, 3) if chance < 0.14 else rng.integers(1, 3)] = slab[0]
