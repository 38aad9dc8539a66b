"""Clean slabs, cut from clinical scans, for a network to learn from. A slab is a patch and its two neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch.nn import functional

from ctdenoise.errors import InputError
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.neighbours import find_neighbours
from ctdenoise.padding import fill_padding, find_padding
from ctdenoise.quality.noise import scan_noise
from ctdenoise.simulation.shapes import add_lesions, random_shapes

_BODY_HU = -950
_LUNG_HU = -500
_LUNG_MIDDLE_HU, _LUNG_SPREAD_HU = -750, 115
_LUNG_SHARE = 0.35
_GRID = 8
_GENERATED_SHARE = 0.12
_GENERATED_SLABS = 2000
_LESION_SHARE = 0.4
_THIN_MM = 2.6
# A network keeps about 1 / (1 + ratio²) of the noise, since it cannot tell the target's own from the added.
_LEAST_NOISE_RATIO = 1.9
_UNCLEANED_NOISE_RATIO = 3.3


@dataclass(frozen=True)
class Anatomy:
    """Slices of one scan in order, as acquired and as a teacher has cleaned them."""

    acquired: NDArray[np.int16]
    cleaned: NDArray[np.int16]
    slabs: NDArray[np.intp]
    step_mm: float
    noise_hu: tuple[float, float]
    """In the acquired and in the cleaned slices."""
    centers: list[NDArray[np.int16]]


def prepare_anatomy(acquired: NDArray, positions_mm: NDArray, teacher: Denoiser | None) -> Anatomy | None:
    """None if it has no uniform soft tissue in which to measure its noise."""
    slabs, cleaned = find_neighbours(positions_mm), acquired
    if teacher:
        cleaned = np.array(list(teacher.stream(acquired, slabs=slabs)))
    before, after = scan_noise(acquired), scan_noise(cleaned)
    if before is None or after is None:
        return None
    paddings = list(map(find_padding, acquired))
    filled, filled_cleaned = (
        np.array(
            [fill_padding(*each).round().clip(-(2**15), 2**15 - 1) for each in zip(stack, paddings, strict=True)],
            np.int16,
        )
        for stack in (acquired, cleaned)
    )
    step = float(np.abs(np.diff(positions_mm)).mean()) if len(acquired) > 1 else np.inf
    centers = list(map(_centers, cleaned, paddings))
    return Anatomy(filled, filled_cleaned, slabs, step, (before, after), centers)


class Targets:
    """Draws slabs at many scales from real scans, with lesions added, and from generated shapes."""

    def __init__(self, scans: Sequence[Anatomy]) -> None:
        self._slices = [(scan, index) for scan in scans for index, own in enumerate(scan.centers) if len(own)]
        if not self._slices:
            raise InputError("No scan has uniform soft tissue in which to measure its noise.")
        # Neighbours help most in thin slices, and a slice alone teaches nothing about them.
        weights = [2 if scan.step_mm < _THIN_MM else 1 if len(scan.slabs) > 1 else 0.7 for scan, _ in self._slices]
        self._bounds = np.cumsum(weights) / np.sum(weights)
        self._generated: dict[tuple[int, int], NDArray] = {}

    def draw(
        self, size: int, noise_hu: float, rng: np.random.Generator
    ) -> tuple[NDArray[np.float32], float, list[int]]:
        """A slab in HU; the noise to add, raised if the slab's own calls for it; and which neighbours it lacks."""
        if rng.random() < _GENERATED_SHARE:
            return _turned(self._shapes(size, int(rng.integers(_GENERATED_SLABS))), rng), noise_hu, []
        scan, index = self._slices[np.searchsorted(self._bounds, rng.random())]
        # Shrinking makes anatomy sharper and cleaner than any scan; enlarging stands for a small field of view.
        zoom = (1, 1, 1, 1, *rng.uniform(0.5, 1, 5), rng.uniform(1, 2))[rng.integers(10)]
        side = min(round(size / zoom), *scan.acquired.shape[1:])
        center = scan.centers[index][rng.integers(len(scan.centers[index]))] + rng.integers(_GRID, size=2)
        top, left = np.clip(center - side // 2, 0, np.subtract(scan.acquired.shape[1:], side))
        slices = scan.slabs[index]
        if scan.step_mm < _THIN_MM / 2 and rng.random() < 0.25:
            slices = scan.slabs[slices, [0, 1, 2]]
        slices = slices[[0, 2, 1] if rng.random() < 0.5 else [0, 1, 2]]
        window = slices, slice(top, top + side), slice(left, left + side)
        acquired_noise, cleaned_noise = (each * min(size / side, 1) ** 0.7 for each in scan.noise_hu)
        noise_hu = max(noise_hu, _LEAST_NOISE_RATIO * cleaned_noise)
        # Cleaning also takes faint texture, so as much is given back as the added noise drowns; in lung, more.
        slab = scan.cleaned[window].astype(np.float32)
        left = min(cleaned_noise / max(acquired_noise, 1), 0.9)
        share = min(max(noise_hu / _UNCLEANED_NOISE_RATIO / max(acquired_noise, 1) - left, 0) / (1 - left), 1)
        in_lung = np.clip(2 - np.abs(slab - _LUNG_MIDDLE_HU) / _LUNG_SPREAD_HU, 0, 1)
        slab += (share + in_lung * (1 - share) * _LUNG_SHARE) * (scan.acquired[window] - slab)
        if side != size:
            slab = functional.interpolate(torch.from_numpy(slab)[None], size, mode="bicubic", antialias=True)[0].numpy()
        slab = _turned(slab, rng)
        if rng.random() < _LESION_SHARE:
            add_lesions(slab, rng, step=min(scan.step_mm, 10) / 0.75)
        return slab, noise_hu, [side for side in (1, 2) if slices[side] == slices[0]]

    def _shapes(self, size: int, seed: int) -> NDArray:
        if (size, seed) not in self._generated:
            self._generated[size, seed] = random_shapes(size, np.random.default_rng(seed))
        return self._generated[size, seed]


def _turned(slab: NDArray, rng: np.random.Generator) -> NDArray:
    """A copy, mirrored at random along both axes of the plane and across the diagonal."""
    down, across, transpose = rng.random(3) < 0.5
    slab = slab[:, :: 1 - 2 * down, :: 1 - 2 * across]
    return (slab.swapaxes(1, 2) if transpose else slab).copy()


def _centers(image: NDArray, padding: NDArray) -> NDArray[np.int16]:
    """Lung counts twice, as its detail is the easiest to lose, and the air around the body counts a little."""
    coarse = ndimage.uniform_filter(image.astype(np.float32), 3)[::_GRID, ::_GRID]
    inside = ~padding[::_GRID, ::_GRID]
    body, air = inside & (coarse > _BODY_HU), inside & (coarse <= _BODY_HU)
    places = np.argwhere(body), np.argwhere(body & (coarse < _LUNG_HU)), np.argwhere(air)[::5]
    return (np.concatenate(places) * _GRID).astype(np.int16)
