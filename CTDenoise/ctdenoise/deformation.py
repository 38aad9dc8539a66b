"""Where each point of one scan lies in another, sampled on a coarse grid."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from ctdenoise.geometry import Geometry
from ctdenoise.scan import Scan

# Breathing bends over centimetres, so linear interpolation at this step is off by hundredths of a millimetre.
_STEP_MM = 3.0
_INVERSE_TOLERANCE_MM = 0.01
_INVERSE_ROUNDS = 40
_NOWHERE_MM = 1e6


def coarse_grid(scan: Scan) -> tuple[Geometry, tuple[int, ...]]:
    """A grid with the scan's corners, and its shape."""
    size = np.array(scan.voxels.shape[::-1])
    counts = np.clip(np.ceil((size - 1) * scan.geometry.spacing / _STEP_MM).astype(int) + 1, 2, np.maximum(size, 2))
    return scan.geometry.regridded(np.maximum(size - 1, 1) / (counts - 1)), tuple(counts[::-1].tolist())


@dataclass(frozen=True, eq=False)
class Deformation:
    grid: Geometry
    points: NDArray
    """For each node of the grid, its place in the other scan: (slices, rows, columns, 3), in LPS mm."""

    @classmethod
    def of(cls, mapping: Callable[[NDArray], NDArray], scan: Scan) -> "Deformation":
        """Sample a function of points across a scan."""
        grid, shape = coarse_grid(scan)
        return cls(grid, mapping(grid.all_points(shape)))

    def jacobian(self) -> NDArray[np.float32]:
        """The change of volume at each node; at 0 or below, tissue has folded through itself."""
        down_stack, down_rows, along_rows = np.gradient(self.points.astype(np.float32), axis=(0, 1, 2))
        volume = (np.cross(along_rows, down_rows) * down_stack).sum(axis=-1)
        return np.asarray(volume / np.linalg.det(self.grid.affine), np.float32)

    def inverse(self, other: Scan) -> "Deformation":
        """The way back, across the other scan. Where there is none, it leads far outside."""
        return Deformation.of(self._origins, other)

    def source_indices(self, scan: Scan, index: int, source: Geometry) -> NDArray:
        """For one slice of the scan that the grid spans, (slice, row, column) indices in the other scan."""
        through, down, across = map(_linear_weights, scan.voxels.shape, self.points.shape)
        near = np.flatnonzero(through[index])
        nodes = source.to_indices(np.tensordot(through[index, near], self.points[near], 1))
        return np.asarray(down @ np.moveaxis(nodes, -1, 0)[::-1].astype(np.float32) @ across.T)

    @cached_property
    def _affine_and_rest(self) -> tuple[Geometry, NDArray]:
        nodes = Geometry(np.eye(4)).all_points(self.points.shape[:3])
        sample, values = (each[:, ::3, ::3].reshape(-1, 3) for each in (nodes, self.points))
        fit = np.linalg.lstsq(np.column_stack([sample, np.ones(len(sample))]), values, rcond=None)[0]
        affine = Geometry(np.vstack([fit.T, (0, 0, 0, 1)]))
        return affine, np.ascontiguousarray(np.moveaxis(self.points - affine.to_points(nodes), -1, 0), np.float32)

    def _origins(self, points: NDArray) -> NDArray:
        affine, rest = self._affine_and_rest
        goals = points.reshape(-1, 3)
        nodes, unsettled = affine.to_indices(goals), np.arange(len(goals))
        for _ in range(_INVERSE_ROUNDS):
            here = nodes[unsettled]
            bend = np.column_stack([map_coordinates(each, here.T[::-1], order=1, mode="nearest") for each in rest])
            step = affine.to_indices(goals[unsettled] - bend) - here
            nodes[unsettled] += 0.85 * step  # A full step would swing for ever where tissue doubles in size.
            unsettled = unsettled[np.abs(step * affine.spacing).max(axis=1) > _INVERSE_TOLERANCE_MM]
        origins = self.grid.to_points(nodes)
        origins[unsettled] = _NOWHERE_MM
        return origins.reshape(points.shape)


def _linear_weights(fine: int, coarse: int) -> NDArray[np.float32]:
    at = np.arange(fine) * (coarse - 1) / max(fine - 1, 1)
    return np.maximum(1 - np.abs(at[:, None] - np.arange(coarse)), 0).astype(np.float32)
