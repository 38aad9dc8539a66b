"""The task transfer function (TTF) on a round insert, and the detectability that follows from it (AAPM TG-233)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import j1

_BIN_PIXELS = 0.1
_EDGE_PIXELS = 7
_INSERT_DIAMETERS_MM = (8, 40)
_LEAST_CONTRAST_HU = 150


class Insert(NamedTuple):
    row: float
    column: float
    radius: float
    """In pixels."""


class Curve(NamedTuple):
    frequency: NDArray
    """Cycles a mm."""
    value: NDArray

    def falls_to(self, level: float) -> float | None:
        """The first frequency at which it has fallen to this."""
        below = np.flatnonzero(self.value <= level)
        if not below.size:
            return None
        around = [below[0], below[0] - 1]
        return float(np.interp(level, self.value[around], self.frequency[around]))


def find_inserts(image: NDArray, pixel_mm: float) -> list[Insert]:
    """Round, uniform rods of high contrast in a uniform surround, as in a phantom."""
    smooth = ndimage.gaussian_filter(image.astype(np.float32), 1.5)
    if not (smooth > -500).any():
        return []
    difference, inserts = smooth - np.median(smooth[smooth > -500]), []
    parts, _ = ndimage.label(np.abs(difference) > _LEAST_CONTRAST_HU * 0.75)
    for label, box in enumerate(ndimage.find_objects(parts), start=1):
        sides = [(each.stop - each.start) * pixel_mm for each in box]
        if not _INSERT_DIAMETERS_MM[0] <= min(sides) <= max(sides) <= _INSERT_DIAMETERS_MM[1]:
            continue
        row, column = np.argwhere(parts[box] == label).mean(axis=0) + [each.start for each in box]
        rough = Insert(row, column, min(sides) / pixel_mm / 2)
        if (insert := refine_insert(image, rough)) and _is_clean_rod(smooth, insert):
            inserts.append(insert)
    return inserts


def refine_insert(image: NDArray, rough: Insert) -> Insert | None:
    """The centre and radius of the area above half its contrast, to a fraction of a pixel."""
    rows, columns, distance = _around(image, rough)
    inside, outside = (image[rows, columns][ring] for ring in _core_and_surround(distance, rough))
    if not (inside.size and outside.size) or np.median(inside) == np.median(outside):
        return None
    share = (image[rows, columns] - np.median(outside)) / (np.median(inside) - np.median(outside))
    share = np.where(distance < rough.radius + 3, np.clip(2 * share - 0.5, 0, 1), 0)
    row, column = (float(np.average(each, weights=share)) for each in (rows, columns))
    return Insert(row, column, float(np.sqrt(share.sum() / np.pi)))


def insert_contrast(image: NDArray, insert: Insert) -> float:
    rows, columns, distance = _around(image, insert)
    inside, outside = (image[rows, columns][ring].mean() for ring in _core_and_surround(distance, insert))
    return float(inside - outside)


def transfer_function(image: NDArray, insert: Insert, pixel_mm: float) -> Curve:
    """From the edge's profile, with pixels binned by their distance from the centre."""
    rows, columns, distance = _around(image, insert)
    reach = min(_EDGE_PIXELS, insert.radius - 1)
    near = abs(distance - insert.radius) <= reach
    bins = np.rint(distance[near] / _BIN_PIXELS).astype(int)
    counts = np.bincount(bins)
    filled = np.flatnonzero(counts)
    places, values = (
        np.bincount(bins, each[near])[filled] / counts[filled] for each in (distance, image[rows, columns])
    )
    grid = np.arange(insert.radius - reach, insert.radius + reach, _BIN_PIXELS)
    spread = np.diff(np.interp(grid, places, values))
    # The tails hold only noise.
    spread *= np.minimum(2 * np.hanning(len(spread)), 1)
    frequency, response = np.fft.rfftfreq(2048, _BIN_PIXELS), np.abs(np.fft.rfft(spread, 2048))
    return Curve(frequency[frequency <= 0.7] / pixel_mm, response[frequency <= 0.7] / response[0])


def detectability(transfer: Curve, noise_power: Curve, *, diameter_mm: float, contrast_hu: float) -> float:
    """d' of a disc for the non-prewhitening observer with no eye filter. The noise power is in HU² mm²."""
    frequency, radius = np.linspace(1e-4, noise_power.frequency[-1], 1000), diameter_mm / 2
    task = contrast_hu * radius * j1(2 * np.pi * radius * frequency) / frequency
    signal = (task * np.interp(frequency, *transfer)) ** 2 * 2 * np.pi * frequency * (frequency[1] - frequency[0])
    return float(signal.sum() / np.sqrt(max(signal @ np.interp(frequency, *noise_power), 1e-30)))


def _around(image: NDArray, insert: Insert) -> tuple[NDArray, NDArray, NDArray]:
    reach = insert.radius + _EDGE_PIXELS + 1
    spans = (
        slice(max(int(at - reach), 0), min(int(at + reach) + 1, side))
        for at, side in zip(insert, image.shape, strict=False)
    )
    rows, columns = (each.ravel() for each in np.mgrid[tuple(spans)])
    return rows, columns, np.hypot(rows - insert.row, columns - insert.column)


def _core_and_surround(distance: NDArray, insert: Insert) -> tuple[NDArray, NDArray]:
    return distance < insert.radius / 2, (distance > insert.radius + 4) & (distance < insert.radius + _EDGE_PIXELS)


def _is_clean_rod(smooth: NDArray, insert: Insert) -> bool:
    rows, columns, distance = _around(smooth, insert)
    values, contrast = smooth[rows, columns], abs(insert_contrast(smooth, insert))
    order = np.argsort(distance)
    # Whatever is not round shows as scatter among pixels at one distance.
    scatter = np.diff(values[order][distance[order] < insert.radius + _EDGE_PIXELS])
    return contrast > _LEAST_CONTRAST_HU and float(scatter.std()) < 0.04 * contrast
