"""The few slices that are measured, each with the neighbours that a model would see."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.neighbours import find_neighbours
from ctdenoise.padding import find_padding
from ctdenoise.quality.noise import scan_noise
from ctdenoise.scan import Scan
from ctdenoise.simulation.calibration import fit_kernel
from ctdenoise.simulation.texture import noise_texture
from ctdenoise.slicewise import blend


def take_slabs(scan: Scan, chosen: Sequence[int]) -> tuple[NDArray[np.float32], NDArray]:
    """The slabs of these planes, and each slice's distance in mm from its slab's first."""
    positions = scan.plane_positions()
    slices = find_neighbours(positions)[chosen]
    return scan.planes()[slices].astype(np.float32), np.abs(positions[slices] - positions[slices[:, :1]])


def with_noise(slabs: NDArray, offsets_mm: NDArray, total_hu: float) -> NDArray:
    """Simulated noise with the scan's own spectrum, which the slices do not share."""
    own = scan_noise(slabs[:, 0]) or 0
    if not own < total_hu < math.inf:
        raise InputError(f"--noise must be above the scan's own, which is {own:.0f} HU.")
    added = noise_texture(slabs.shape, fit_kernel(slabs[:, 0]), np.random.default_rng(1))
    added *= ~np.array([list(map(find_padding, slab)) for slab in slabs])
    added = np.where((offsets_mm == 0)[..., None, None], added[:, :1], added)
    return slabs + np.float32(math.sqrt(total_hu**2 - own**2)) * added


def denoise_slabs(denoiser: Denoiser, slabs: NDArray, *, strength: float, source: str | None = None) -> NDArray:
    images = slabs.reshape(-1, *slabs.shape[2:])
    denoised = denoiser.stream(images, source, slabs=np.arange(len(images)).reshape(len(slabs), -1))
    return blend(slabs[:, 0], np.array(list(denoised)), strength)
