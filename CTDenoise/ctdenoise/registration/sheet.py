"""The picture that shows a registration at a glance."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ctdenoise.padding import AIR_HU
from ctdenoise.quality.pictures import checkerboard, colour_overlay, save_sheet
from ctdenoise.quality.sampling import Sampler
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.scan import Scan

_SIDE = 420


def save_registration_sheet(normal: Scan, low: Scan, registered: Scan, *, shift: NDArray, path: Path) -> None:
    """Three planes, before and after. `shift` is taken out of "before", or a moved table would leave it blank."""
    rows = []
    for name, points in _planes(normal):
        fixed, before, after = (
            WINDOWS["lung"].scale(
                np.nan_to_num(Sampler(scan.voxels, scan.geometry.to_indices, 1).values(at), nan=AIR_HU).clip(AIR_HU)
            )
            for scan, at in ((normal, points), (low, points + shift), (registered, points))
        )
        rows.append(
            [
                (f"{name}{', simulated' * low.is_simulated}: before, shifted only", checkerboard(fixed, before)),
                ("After", checkerboard(fixed, after)),
                ("Before: normal magenta, low green", colour_overlay(fixed, before)),
                ("After", colour_overlay(fixed, after)),
            ]
        )
    save_sheet(rows, path)


def _planes(scan: Scan) -> Iterator[tuple[str, NDArray]]:
    last = np.array(scan.voxels.shape[::-1]) - 1
    corners = scan.geometry.to_points([(0, 0, 0), last])
    low, high = corners.min(axis=0), corners.max(axis=0)
    step = (high - low).max() / _SIDE
    x, y, z = (np.arange(start, end, step) for start, end in zip(low, high, strict=True))
    # The midline holds no lung.
    through = low + (high - low) * (0.3, 0.5, 0.5)
    for name, axes in (
        ("Axial", (x, y[:, None], through[2])),
        ("Coronal", (x, through[1], z[::-1, None])),
        ("Sagittal", (through[0], y, z[::-1, None])),
    ):
        yield name, np.stack(np.broadcast_arrays(*axes), axis=-1)
