"""Reading a volume's values at points in the patient. Needs only numpy and scipy, so Slicer runs it in-process."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_PADDING_BELOW_HU = -1400


@dataclass(frozen=True, eq=False)
class Sampler:
    voxels: NDArray
    to_indices: Callable[[NDArray], NDArray]
    """From (n, 3) points in mm to (column, row, slice) indices. It need not be linear."""
    step: float
    """Half the finest voxel size, in mm."""

    def values(self, points: NDArray) -> NDArray[np.float64]:
        """Interpolated HU at points of shape (..., 3); NaN outside the volume or next to its padding."""
        from scipy.ndimage import map_coordinates  # Slicer loads this file at start-up, and scipy takes a while.

        indices, inside = self._locate(points)
        values = map_coordinates(self.voxels, indices.T, order=1, mode="nearest", output=np.float64)
        for corner in (np.floor(indices), np.ceil(indices)):
            inside &= self.voxels[tuple(corner.astype(int).T)] > _PADDING_BELOW_HU
        return np.where(inside, values, np.nan).reshape(points.shape[:-1])

    def disc(self, center: NDArray, radius: float, normal: NDArray) -> NDArray[np.float64]:
        """The voxels that a disc passes through. They are not interpolated, which would lower their SD."""
        step = max(self.step, radius / 300)
        grid = np.mgrid[-int(radius / step) : int(radius / step) + 1] * step
        offsets = np.stack(np.meshgrid(grid, grid), axis=-1).reshape(-1, 2)
        indices, inside = self._locate(center + offsets[np.hypot(*offsets.T) <= radius] @ plane_axes(normal))
        flat = np.unique(np.ravel_multi_index(tuple(np.rint(indices[inside]).astype(int).T), self.voxels.shape))
        values = self.voxels[np.unravel_index(flat, self.voxels.shape)].astype(float)
        return np.asarray(values[values > _PADDING_BELOW_HU])

    def _locate(self, points: NDArray) -> tuple[NDArray, NDArray]:
        indices = self.to_indices(points.reshape(-1, 3))[:, ::-1]
        last = np.array(self.voxels.shape) - 1
        return indices.clip(0, last), ((indices >= -0.5) & (indices <= last + 0.5)).all(axis=1)


def plane_axes(normal: NDArray) -> NDArray[np.float64]:
    """Two unit vectors across the normal: the same whichever way it points, and in LPS as in RAS up to sign."""
    normal = normal / np.linalg.norm(normal) * np.sign(normal[np.abs(normal).argmax()])
    start = np.eye(3)[1 if abs(normal[0]) > 0.9 else 0]
    first = start - (start @ normal) * normal
    first /= np.linalg.norm(first)
    return np.array([first, np.cross(normal, first)])
