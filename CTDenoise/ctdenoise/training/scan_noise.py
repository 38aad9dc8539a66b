"""Noise like that of the user's own scans: its spectrum, streaks, level and what neighbouring slices share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ctdenoise.errors import InputError
from ctdenoise.quality.noise import detrend, noise_sd, uniform_regions
from ctdenoise.simulation.texture import coloured_noise
from ctdenoise.training.targets import Anatomy
from ctdenoise.training.textures import SPARE_PIXELS, as_bytes, ramp, random_crop, share_noise

_REGION_SIZE = 32
_REGIONS_POOLED = 12
_TEXTURES = 600
_LEAST_NOISE_HU = 1.0
# Noise varies across a body, and uniform tissue shows only some of that.
_LEVEL_RANGE = (0.7, 3.2)


class _Measured(NamedTuple):
    powers: NDArray
    """Each region's two-dimensional spectrum."""
    places: NDArray
    sd_hu: float
    shared: float


class ScanNoise:
    """Only the spectrum is taken from a scan, and the phases are drawn anew, so that no anatomy comes along."""

    def __init__(self, scans: Sequence[Anatomy]) -> None:
        self._measured = list(filter(None, map(_measure, scans)))
        if not self._measured:
            raise InputError(
                f"The scans show no noise in any {_REGION_SIZE}-pixel square of uniform soft tissue, so there is "
                "nothing to adapt to."
            )
        self.levels_hu = [each.sd_hu for each in self._measured]
        self._textures: dict[tuple[int, int], NDArray] = {}

    def level(self, rng: np.random.Generator) -> float:
        return float(rng.choice(self.levels_hu) * np.exp(rng.uniform(*np.log(_LEVEL_RANGE))))

    def draw(self, clean: NDArray, rng: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        size, seed = clean.shape[-1], int(rng.integers(_TEXTURES))
        measured = self._measured[seed % len(self._measured)]
        if (size, seed) not in self._textures:
            self._textures[size, seed] = _texture(measured, size + SPARE_PIXELS, np.random.default_rng(seed))
        gain = np.exp(rng.uniform(0, 0.5) * (ramp(size, rng) - 0.5))
        shared = float(np.clip(rng.normal(measured.shared, 0.08), 0, 0.95))
        return gain * share_noise(random_crop(self._textures[size, seed], size, rng), shared), gain


def _measure(scan: Anatomy) -> _Measured | None:
    # The cleaned slices say where tissue is uniform, since noise would hide its structure.
    regions = [
        (index, *at) for index, image in enumerate(scan.cleaned) for at in uniform_regions(image, size=_REGION_SIZE)
    ]
    if not regions:
        return None
    own = detrend(np.array([scan.acquired[region] for region in regions]))
    if noise_sd(own) < _LEAST_NOISE_HU:
        return None
    others = np.where(scan.slabs[:, 2] == scan.slabs[:, 0], scan.slabs[:, 1], scan.slabs[:, 2])
    beside = detrend(np.array([scan.acquired[others[index], *at] for index, *at in regions]))
    # Steps between pixels hold noise and little anatomy.
    steps = [np.diff(each).reshape(len(regions), -1) for each in (own, beside)]
    correlations = (steps[0] * steps[1]).mean(axis=1) / (steps[0].std(axis=1) * steps[1].std(axis=1) + 1e-9)
    has_neighbour = [others[index] != index for index, *_ in regions]
    shared = np.median(correlations[has_neighbour]) if any(has_neighbour) else 0
    taper = np.sin(np.pi * (np.arange(_REGION_SIZE) + 0.5) / _REGION_SIZE)
    powers = np.abs(np.fft.fft2(own * np.outer(taper, taper))) ** 2
    places = np.array([(rows.start, columns.start) for _, rows, columns in regions])
    return _Measured(powers / (powers.mean(axis=(1, 2), keepdims=True) + 1e-9), places, noise_sd(own), float(shared))


def _texture(measured: _Measured, size: int, rng: np.random.Generator) -> NDArray[np.int8]:
    """Regions that lie close together have the same streaks."""
    distances = np.linalg.norm(measured.places - rng.choice(measured.places), axis=1)
    power = measured.powers[np.argsort(distances, kind="stable")[:_REGIONS_POOLED]].mean(axis=0)
    power[0, 0] = 0
    bins = np.meshgrid(np.fft.fftfreq(size) * _REGION_SIZE, np.fft.rfftfreq(size) * _REGION_SIZE, indexing="ij")
    return as_bytes(
        coloured_noise((3, size, size), ndimage.map_coordinates(power, bins, order=1, mode="grid-wrap"), rng)
    )
