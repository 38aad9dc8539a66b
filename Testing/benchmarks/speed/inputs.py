"""Scans to time. None was trained or tuned on."""

from dataclasses import replace

import numpy as np

import ctdenoise
from Testing.benchmarks.common import DATA

SMALL, CHEST = DATA / "test/ge/CRLM-1006", DATA / "test/ge/LIDC-0001"


def stretched_chest(slices):
    chest = ctdenoise.read(CHEST)
    places = np.linspace(0, len(chest.voxels) - 1, slices)
    return ctdenoise.Scan(chest.voxels[places.round().astype(int)], chest.geometry.regridded((1, 1, places[1])))


def long_series(folder, slices):
    """Uncompressed DICOM, made once."""
    if not (path := folder / f"long-{slices}").exists():
        ctdenoise.write(stretched_chest(slices), path)
    return path


def with_white_noise(scan):
    """Quicker to make than ASTRA's."""
    noise = np.random.default_rng(0).integers(-90, 91, scan.voxels.shape, np.int16)
    return replace(scan, voxels=np.where(scan.voxels > -2000, scan.voxels + noise, scan.voxels))
