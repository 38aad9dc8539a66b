"""Showing slices while a scan is denoised: the engine fills a file, from the slice on screen outwards."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctdenoise.scan import Scan

STAGE = "Denoising on"
"""How the name of the stage begins whose progress counts the planes that are in the file."""


class Preview(NamedTuple):
    path: Path
    """An .npy file of whole HU, in the layout of `Scan.planes()`."""
    first: int

    def order(self, scan: Scan) -> list[int]:
        return sorted(range(len(scan.planes())), key=lambda index: abs(index - self.first))

    def filled(self, scan: Scan, planes: Iterable[NDArray]) -> Iterator[NDArray]:
        """Passes the planes on, each once it is in the file."""
        stored = np.lib.format.open_memmap(self.path, "w+", np.int16, scan.planes().shape)
        for index, plane in zip(self.order(scan), planes, strict=True):
            stored[index] = np.rint(plane).clip(-(2**15), 2**15 - 1)
            yield plane
