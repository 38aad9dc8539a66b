"""A CT scan in memory."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.geometry import Geometry
from ctdenoise.provenance import Provenance
from ctdenoise.vendors import vendor_name

if TYPE_CHECKING:
    from ctdenoise.io.dicom.frames import Frame

MAX_SIDE = 4096
MAX_SLICES = 20_000
MAX_VOXELS = 2**32


@dataclass(frozen=True, eq=False)
class Scan:
    voxels: NDArray = field(repr=False)
    """HU as (slice, row, column): int16 when they are whole and fit, else float32."""
    geometry: Geometry
    provenance: Provenance | None = None
    """Set when this software made the scan."""
    frames: "tuple[Frame, ...]" = field(default=(), repr=False)
    """Each slice's DICOM header, if it came from DICOM."""
    files: tuple[Path, ...] = field(default=(), repr=False)
    """What it was read from, and so must never be written over."""
    assume_hu: bool = False
    """The user vouches that the values are HU."""

    def planes(self, voxels: NDArray | None = None) -> NDArray:
        """A view of the voxels (or an array like them) as acquired slices, each turned the standard way up.

        Whatever works on this view gives the same result for every axis order of the file.
        """
        order, backwards = self._plane_axes()
        return np.flip(self.voxels if voxels is None else voxels, tuple(backwards)).transpose(order)

    def plane_geometry(self) -> Geometry:
        """The geometry of `planes()`."""
        order, backwards = self._plane_axes()
        affine = self.geometry.affine.copy()
        for axis in backwards:
            affine[:, 3] += affine[:, 2 - axis] * (self.voxels.shape[axis] - 1)
            affine[:, 2 - axis] *= -1
        return Geometry(affine[:, [*(2 - axis for axis in reversed(order)), 3]], self.geometry.uneven)

    def plane_positions(self) -> NDArray[np.float64]:
        origins = [frame.position for frame in self.frames] if self.geometry.uneven and self.frames else None
        return self.plane_geometry().slice_positions(len(self.planes()), origins)

    def in_planes(self) -> "Scan":
        """The same scan, with `planes()` as its voxels."""
        return replace(self, voxels=self.planes(), geometry=self.plane_geometry())

    @property
    def is_simulated(self) -> bool:
        return bool(self.provenance and self.provenance.action in ("simulated", "generated"))

    def tag(self, keyword: str) -> str:
        """A DICOM attribute of the middle slice; empty for a scan from another format."""
        return self.frames[len(self.frames) // 2].text(keyword).strip() if self.frames else ""

    @property
    def vendor(self) -> str:
        return vendor_name(self.tag("Manufacturer"))

    @property
    def slice_mm(self) -> float:
        """The thickness, or where no header gives it, the spacing."""
        with suppress(ValueError):
            return abs(float(self.tag("SliceThickness")))
        return float(self.plane_geometry().spacing[2])

    @property
    def pixel_mm(self) -> float:
        """The pixel size in the acquired plane."""
        return float(self.plane_geometry().spacing[:2].mean())

    def _plane_axes(self) -> tuple[tuple[int, int, int], list[int]]:
        direction = self.geometry.direction[:, ::-1]
        stacked = self._stacking_axis()
        down, across = (axis for axis in range(3) if axis != stacked)
        nearest = np.abs(direction).argmax(axis=0)
        if nearest[down] < nearest[across]:
            down, across = across, down
        standard = np.array([1, 1, -1])  # Left, posterior and inferior run right or down the screen.
        backwards = [axis for axis in (down, across) if (direction[:, axis] * standard)[nearest[axis]] < 0]
        return (stacked, down, across), backwards

    def _stacking_axis(self) -> int:
        if self.frames:
            return 0
        if 1 in self.voxels.shape:
            return self.voxels.shape.index(1)
        # Acquired pixels are square. Where that does not single out a plane, CT is acquired axially.
        spacing = self.geometry.spacing[::-1]
        square = [axis for axis in range(3) if np.isclose(spacing[axis - 1], spacing[axis - 2], rtol=1e-3)]
        return square[0] if len(square) == 1 else int(np.abs(self.geometry.direction[2, ::-1]).argmax())


def check_size(shape: tuple[int, ...], name: str) -> None:
    """Refuse a size from a header before any memory is set aside for it."""
    *others, longest = sorted(shape)
    if longest > MAX_SLICES or max(others) > MAX_SIDE or prod(shape) > MAX_VOXELS:
        raise InputError(
            f"{name} claims {' x '.join(map(str, shape))} voxels. The size limit is {MAX_SIDE} pixels a side, "
            f"{MAX_SLICES} slices and {MAX_VOXELS} voxels in all."
        )


def fits_int16(values: NDArray) -> bool:
    return bool(values.min() >= -(2**15) and values.max() < 2**15)


def as_voxels(values: NDArray) -> NDArray:
    """Convert to one of the two types that a scan holds."""
    return values.astype(np.int16 if values.dtype.kind in "iu" and fits_int16(values) else np.float32, copy=False)
