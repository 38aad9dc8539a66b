"""A known change of posture and breath between two scans."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ctdenoise.deformation import Deformation
from ctdenoise.padding import AIR_HU, PADDING_HU
from ctdenoise.progress import Progress, silent
from ctdenoise.quality.tissues import Tissue, find_tissues
from ctdenoise.scan import Scan
from ctdenoise.warping import padding_of, warp

_TABLE_SHIFT_MM = (6.0, -4.0, 120.0)
_DIAPHRAGM_MM = 14
_CHEST_HEIGHT_MM = 300
_WAVES = 6


class Breath:
    """Maps points of the second scan to the first: the diaphragm drops, the chest widens and the table moves."""

    def __init__(self, scan: Scan, seed: int) -> None:
        rng = np.random.default_rng(seed)
        corners = scan.geometry.to_points([(0, 0, 0), np.array(scan.voxels.shape[::-1]) - 1])
        self._center, self._size = corners.mean(axis=0), np.abs(corners[1] - corners[0])
        headings = rng.normal(size=(_WAVES, 3))
        self._waves = (
            headings / np.linalg.norm(headings, axis=1)[:, None] * 2 * np.pi / rng.uniform(90, 220, (_WAVES, 1))
        )
        self._phases, self._swings = rng.uniform(0, 2 * np.pi, _WAVES), rng.normal(0, 0.9, (_WAVES, 3))
        self._turn = np.radians(rng.uniform(-1.5, 1.5))
        self.table_shift = np.array(_TABLE_SHIFT_MM)

    def __call__(self, points: NDArray) -> NDArray:
        offsets = points - self.table_shift - self._center
        x, y, z = np.moveaxis(offsets, -1, 0)
        lowness = np.clip(0.5 - z / max(self._size[2], _CHEST_HEIGHT_MM), 0, 1)
        dome = np.exp(-(x**2 + y**2) / (2 * 110**2))
        moves = np.sin(offsets @ self._waves.T + self._phases) @ self._swings + np.stack(
            [
                -0.02 * lowness * x - self._turn * y,
                -0.035 * lowness * (y - 100) + self._turn * x,
                _DIAPHRAGM_MM * lowness**2 * dome,
            ],
            axis=-1,
        )
        # A short stack would slide out of itself.
        moves[..., 2] *= min(self._size[2] / 100, 1)
        return np.asarray(self._center + offsets + moves)


def second_breath(scan: Scan, breath: Breath, *, progress: Progress = silent) -> Scan:
    """The scan as it would be in that breath, with its own field of view."""
    second = Scan(scan.voxels, scan.geometry.moved(breath.table_shift))
    voxels, valid = warp(scan, Deformation.of(breath, second), onto=second, keep_noise=False, progress=progress)
    # Where the first scan ends, nothing is known; air there would be a false edge to register on.
    voxels[~valid & (scan.voxels > AIR_HU + 100) | padding_of(scan)] = PADDING_HU
    return replace(second, voxels=voxels)


def known_landmarks(second: Scan, breath: Breath, *, seed: int, count: int = 300) -> tuple[NDArray, NDArray]:
    """Points in the first scan and the same in the second: in the lungs, or else anywhere in the body."""
    planes = second.in_planes()
    margin = len(planes.voxels) // 8
    indices = np.unique(np.linspace(margin, len(planes.voxels) - 1 - margin, 20).astype(int))
    tissues = np.array([find_tissues(planes.voxels[index], second.pixel_mm) for index in indices])
    places = np.argwhere(tissues == Tissue.LUNG)
    places = places if len(places) > 100 * count else np.argwhere(tissues != Tissue.AIR)
    chosen = np.random.default_rng(seed).permutation(places)[:count]
    chosen[:, 0] = indices[chosen[:, 0]]
    points = planes.geometry.to_points(chosen[:, ::-1])
    return breath(points), points
