"""A nodule's Michelson contrast along lines, with the measures that show how much of it is noise."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from ctdenoise.errors import InputError
from ctdenoise.padding import AIR_HU
from ctdenoise.quality.sampling import Sampler, plane_axes

MOST_LINES = 360
LONGEST_LINE_MM = 1000
_SMOOTHING_SAMPLES = 2
_LUNG_RADIUS_MM = 7


@dataclass(frozen=True)
class LineContrast:
    michelson: float | None
    hu_difference: float | None
    leaves_volume: bool
    """Such a line is measured on its part inside, and left out of the means."""
    distances: NDArray = field(repr=False)
    profile: NDArray = field(repr=False)


@dataclass(frozen=True)
class Contrast:
    lines: list[LineContrast]
    michelson: float | None
    hu_difference: float | None
    lung_michelson: float | None = None
    """The same lines, moved to nearby lung: what noise and vessels score without a nodule."""
    region_michelson: float | None = None
    """Between the mean of the nodule's core and the mean of that lung."""
    region_hu_difference: float | None = None
    contrast_to_noise: float | None = None


@dataclass(frozen=True)
class _Regions:
    normal: NDArray
    core: NDArray
    core_radius: float
    lung_shift: NDArray
    lung_radius: float


def michelson(high: float, low: float) -> float:
    """On HU + 1000, which is proportional to attenuation and so has the true zero that the ratio needs."""
    high, low = max(high - AIR_HU, 0), max(low - AIR_HU, 0)
    return (high - low) / (high + low) if high + low else 0.0


def radial_lines(center: NDArray, *, radius: float, count: int, normal: NDArray) -> NDArray[np.float64]:
    """Lines from the centre outwards, as (count, 2, 3)."""
    if not 1 <= count <= MOST_LINES:
        raise InputError(f"The number of lines must be from 1 to {MOST_LINES}; got {count}.")
    if not 0 < radius <= LONGEST_LINE_MM:
        raise InputError(f"The radius must be above 0 and at most {LONGEST_LINE_MM} mm; got {radius:g}.")
    angles = np.arange(count) * 2 * np.pi / count
    ends = center + radius * np.column_stack([np.cos(angles), np.sin(angles)]) @ plane_axes(normal)
    return np.stack([np.broadcast_to(center, ends.shape), ends], axis=1)


def measure_contrast(volumes: Sequence[Sampler], lines: NDArray, *, normal: NDArray) -> list[Contrast]:
    """Measure each volume on the same lines, and on the same regions, which are found in the first.

    `normal` is the plane of those regions where the lines span none.
    """
    if np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1).max() > LONGEST_LINE_MM * 1.001:
        raise InputError(f"A line is longer than the limit of {LONGEST_LINE_MM} mm.")
    step = min(volume.step for volume in volumes)
    paths = [np.linspace(start, end, int(np.ceil(np.linalg.norm(end - start) / step)) + 1) for start, end in lines]
    regions = _find_regions(volumes[0], paths, _plane_of(lines, normal))
    return [_measure(volume, paths, regions) for volume in volumes]


def _measure(volume: Sampler, paths: list[NDArray], regions: _Regions | None) -> Contrast:
    lines = [_line(volume, path) for path in paths]
    means = _mean(lines, "michelson"), _mean(lines, "hu_difference")
    if regions is None:
        return Contrast(lines, *means)
    core = volume.disc(regions.core, regions.core_radius, regions.normal)
    lung = volume.disc(regions.core + regions.lung_shift, regions.lung_radius, regions.normal)
    if not (core.size and lung.size):
        return Contrast(lines, *means)
    lung = _without_vessels(lung)
    difference = float(core.mean() - lung.mean())
    return Contrast(
        lines,
        *means,
        lung_michelson=_mean([_line(volume, path + regions.lung_shift) for path in paths], "michelson"),
        region_michelson=michelson(float(core.mean()), float(lung.mean())),
        region_hu_difference=difference,
        contrast_to_noise=difference / float(lung.std()) if lung.std() > 1e-6 else None,
    )


def _without_vessels(lung: NDArray) -> NDArray:
    """Vessels are only ever brighter than lung, so the darker half of the values shows the noise."""
    low, median = np.percentile(lung, [15.87, 50])
    return lung[lung <= median + 3.5 * (median - low)]


def _line(volume: Sampler, path: NDArray) -> LineContrast:
    profile, distances = volume.values(path), np.linalg.norm(path - path[0], axis=1)
    inside = profile[~np.isnan(profile)]
    if not inside.size:
        return LineContrast(None, None, True, distances, profile)
    high, low = float(inside.max()), float(inside.min())
    return LineContrast(michelson(high, low), high - low, inside.size < profile.size, distances, profile)


def _mean(lines: list[LineContrast], measure: str) -> float | None:
    values = [getattr(line, measure) for line in lines if not line.leaves_volume]
    return float(np.mean(values)) if values else None


def _plane_of(lines: NDArray, default: NDArray) -> NDArray:
    points = lines.reshape(-1, 3)
    _, extents, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return np.cross(axes[0], axes[1]) if extents[1] > 0.1 * extents[0] else default


def _find_regions(volume: Sampler, paths: list[NDArray], normal: NDArray) -> _Regions | None:
    paths = [path for path in paths if not np.isnan(volume.values(path)).any()]
    if not paths:
        return None
    points = np.concatenate(paths)
    smooth = _smooth_profiles(volume, paths, np.zeros((1, 3)))[0]
    per_line = np.split(smooth, np.cumsum([len(path) for path in paths])[:-1])
    # Medians over the lines, so that a vessel on one of them does not count.
    background, peak = np.median([(line.min(), line.max()) for line in per_line], axis=0)
    bright = points[smooth >= (background + peak) / 2]
    core = np.median(bright, axis=0)
    reach = float(np.linalg.norm(points - core, axis=1).max()) or volume.step
    shifts = np.concatenate(
        [
            radial_lines(np.zeros(3), radius=min(reach * far, LONGEST_LINE_MM), count=16, normal=normal)[:, 1]
            for far in (2, 2.7, 3.5)
        ]
    )
    nearby = _smooth_profiles(volume, paths, shifts)
    misfit = nearby.std(axis=1) + np.abs(nearby.mean(axis=1) - background) / 2
    if np.isnan(misfit).all():
        return None
    # Half of the bright samples lie within half of the nodule's radius, clear of its blurred rim.
    core_radius = float(np.median(np.linalg.norm(bright - core, axis=1)))
    return _Regions(normal, core, core_radius, shifts[np.nanargmin(misfit)], min(0.7 * reach, _LUNG_RADIUS_MM))


def _smooth_profiles(volume: Sampler, paths: list[NDArray], shifts: NDArray) -> NDArray:
    """For each shift of the lines, their smoothed profiles end to end."""
    return np.hstack([gaussian_filter1d(volume.values(shifts[:, None] + path), _SMOOTHING_SAMPLES) for path in paths])
