"""Where a scan's voxels lie in the patient."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

POSITION_TOLERANCE_MM = 0.02
"""Scanners round positions to two decimals."""


@dataclass(frozen=True, eq=False)
class Geometry:
    """Maps (column, row, slice) indices to LPS millimetres."""

    affine: NDArray[np.float64]
    """4x4. Under gantry tilt it is sheared."""
    uneven: bool = False
    """The slices lie on no regular grid: `affine` has their mean step, and the DICOM headers each position."""

    @classmethod
    def from_parts(
        cls, *, spacing: ArrayLike, origin: ArrayLike = (0, 0, 0), direction: ArrayLike = (1, 0, 0, 0, 1, 0, 0, 0, 1)
    ) -> "Geometry":
        """Build from the three values that ITK uses."""
        affine = np.eye(4)
        affine[:3, :3] = np.reshape(direction, (3, 3)) * np.asarray(spacing)
        affine[:3, 3] = origin
        return cls(affine)

    @property
    def origin(self) -> NDArray[np.float64]:
        return self.affine[:3, 3]

    @property
    def spacing(self) -> NDArray[np.float64]:
        return np.asarray(np.linalg.norm(self.affine[:3, :3], axis=0))

    @property
    def direction(self) -> NDArray[np.float64]:
        """One unit column for each index axis."""
        return self.affine[:3, :3] / self.spacing

    @property
    def tilted(self) -> bool:
        return not np.allclose(self.direction.T @ self.direction, np.eye(3), atol=1e-3)

    def to_points(self, indices: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(indices, float) @ self.affine[:3, :3].T + self.origin

    def to_indices(self, points: ArrayLike) -> NDArray[np.float64]:
        return (np.asarray(points, float) - self.origin) @ np.linalg.inv(self.affine[:3, :3]).T

    def slice_positions(self, count: int, origins: ArrayLike | None = None) -> NDArray[np.float64]:
        """In mm along the stack, rising towards the patient's left, back or head. `origins` are for uneven slices."""
        axis = self.direction[:, 2] * np.sign(self.affine[np.abs(self.affine[:3, 2]).argmax(), 2])
        points = self.to_points(np.arange(count)[:, None] * [0, 0, 1]) if origins is None else np.asarray(origins)
        return np.asarray(points @ axis)

    def all_points(self, shape: tuple[int, ...]) -> NDArray[np.float64]:
        """The place of every voxel of an array of this shape, as (slices, rows, columns, 3)."""
        return self.to_points(np.moveaxis(np.indices(shape)[::-1], 0, -1))

    def regridded(self, step: ArrayLike, *, start: ArrayLike = (0, 0, 0)) -> "Geometry":
        """A grid that begins at the index `start` and takes `step` voxels at a time, both (column, row, slice)."""
        return Geometry(self.affine @ Geometry.from_parts(spacing=step, origin=start).affine)

    def moved(self, shift: ArrayLike) -> "Geometry":
        return Geometry(Geometry.from_parts(spacing=1, origin=shift).affine @ self.affine)

    def matches(self, other: "Geometry", shape: tuple[int, ...]) -> bool:
        """Whether both put every voxel of an array of this shape in the same place."""
        corners = np.indices((2, 2, 2)).reshape(3, -1).T * (np.array(shape[::-1]) - 1)
        return bool(np.abs(self.to_points(corners) - other.to_points(corners)).max() <= POSITION_TOLERANCE_MM)
