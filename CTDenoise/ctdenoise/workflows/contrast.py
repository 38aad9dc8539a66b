"""Measuring a nodule in a scan, from its centre or from a markups file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ctdenoise.errors import InputError
from ctdenoise.io.markups import read_markups
from ctdenoise.quality.contrast import Contrast, measure_contrast, radial_lines
from ctdenoise.quality.sampling import Sampler
from ctdenoise.scan import Scan


def sampler_of(scan: Scan) -> Sampler:
    step = float(scan.geometry.spacing.min()) / 2
    if not scan.geometry.uneven:
        return Sampler(scan.voxels, scan.geometry.to_indices, step)
    positions = np.array([frame.position for frame in scan.frames])
    # One more slice at each end, so that points beyond the scan fall outside it.
    positions = np.vstack([2 * positions[0] - positions[1], positions, 2 * positions[-1] - positions[-2]])
    numbers, first = np.arange(-1, len(positions) - 1), scan.frames[0]

    def to_indices(points: NDArray) -> NDArray:
        index = np.interp(points @ first.normal, positions @ first.normal, numbers)
        corner = np.column_stack([np.interp(index, numbers, axis) for axis in positions.T])
        return np.column_stack([(points - corner) @ np.linalg.pinv(first.pixel_steps), index])

    return Sampler(scan.voxels, to_indices, step)


def nodule_contrast(
    scans: Sequence[Scan], *, center: ArrayLike | None = None, markups: Sequence[Path] = (), radius: float, lines: int
) -> list[Contrast]:
    """Radial lines lie in the first scan's acquired plane."""
    normal = np.cross(*scans[0].plane_geometry().direction[:, :2].T)
    if (center is None) == (not markups):
        raise InputError("Give either --center or --markups.")
    drawn, points = _read(markups) if markups else ([], [np.asarray(center, float)])
    if not drawn and (len(points) != 1 or points[0].shape != (3,) or not np.isfinite(points[0]).all()):
        raise InputError(f"Give lines, or one point (X,Y,Z) at the nodule's centre; found {len(points)} and no line.")
    segments = np.array(drawn) if drawn else radial_lines(points[0], radius=radius, count=lines, normal=normal)
    results = measure_contrast([sampler_of(scan) for scan in scans], segments, normal=normal)
    if all(line.michelson is None for line in results[0].lines):
        raise InputError(
            "The lines lie wholly outside the scan. Positions are LPS mm; Slicer shows RAS, so negate its X and Y."
        )
    return results


def _read(paths: Sequence[Path]) -> tuple[list[NDArray], list[NDArray]]:
    found = [markup for path in paths for markup in read_markups(path)]
    lines = [each.points for each in found if each.kind == "Line" and len(each.points) == 2]
    return lines, [point for each in found if each.kind == "Fiducial" for point in each.points]
