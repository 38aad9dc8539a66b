"""Shrinking a slice by whole blocks of pixels."""

import numpy as np
from numpy.typing import NDArray


def block_means(image: NDArray, down: int, across: int) -> NDArray[np.float32]:
    """A partial block at the end is left out. Adding whole rows is several times quicker than a reshaped mean."""
    for size in (down, across):
        end = len(image) // size * size
        total = image[:end:size].astype(np.float32)
        for offset in range(1, size):
            total += image[offset:end:size]
        image = total.T
    return np.asarray(image / (down * across))
