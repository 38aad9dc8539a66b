"""A case's noisy and clean volumes on one grid."""

import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from ctdenoise.datasets.cohort import Case
from ctdenoise.datasets.layout import registration_folder
from ctdenoise.datasets.settings import PairSettings
from ctdenoise.fingerprint import fingerprint
from ctdenoise.io.markups import read_boxes
from ctdenoise.io.scans import read_scan, scan_files
from ctdenoise.padding import PADDING_HU
from ctdenoise.progress import Progress
from ctdenoise.quality.agreement import is_aligned
from ctdenoise.quality.regions import inside_boxes
from ctdenoise.registration import files, transforms
from ctdenoise.registration.elastix import find_transform, load_stages
from ctdenoise.registration.result import assess
from ctdenoise.scan import Scan
from ctdenoise.warping import padding_of, warp
from ctdenoise.workflows.simulate import simulate_like, simulate_scan

_DOSE_IF_UNKNOWN = 0.25


@dataclass(frozen=True, eq=False)
class Pair:
    grid: Scan
    noisy: NDArray
    clean: NDArray | None
    valid: NDArray[np.bool_]
    noise: str
    is_exact: bool = False
    place: Callable[[NDArray], NDArray] = np.asarray
    """Where points of the normal-dose scan lie on the grid."""


@dataclass(frozen=True)
class CaseScans:
    """Each scan is read when first needed."""

    case: Case
    settings: PairSettings
    progress: Progress

    @cached_property
    def normal(self) -> Scan:
        return self._read(self.case.normal, self.case.series_normal)

    @cached_property
    def low(self) -> Scan:
        return self._read(self.case.low, self.case.series_low)

    def _read(self, path: Path | None, series: str) -> Scan:
        assert path
        leniency = {"allow_gaps": self.settings.allow_gaps, "assume_hu": self.settings.assume_hu}
        return read_scan(path, series=series or None, **leniency, progress=self.progress)


def registration_key(case: Case, settings: PairSettings) -> str:
    """It changes when the case must be registered again."""
    inputs = [file for path in (case.normal, case.low) if path for file in scan_files(path)]
    stages = load_stages(settings.preset, settings.parameter_files)
    return fingerprint(inputs, [case.series_normal, case.series_low, stages])


def registration_of(scans: CaseScans, dataset: Path) -> tuple[sitk.Transform, dict[str, Any]]:
    """The transform and its report, from the dataset's folder if they are there and still hold."""
    case, settings = scans.case, scans.settings
    folder = registration_folder(dataset, case.case)
    key = registration_key(case, settings)
    report = json.loads((folder / files.REPORT).read_bytes()) if (folder / files.REPORT).exists() else {}
    if report.get("key") == key:
        transform = transforms.read_transform(folder / files.TRANSFORM)
        if report["selection"] == vars(settings.selection):
            return transform, report
    elif _needs_no_registration(scans):
        transform = transforms.translation((0, 0, 0))
    else:
        transform = find_transform(
            scans.normal,
            scans.low,
            preset=settings.preset,
            parameter_files=settings.parameter_files,
            progress=scans.progress,
        )
    result = assess(scans.normal, scans.low, transform, selection=settings.selection, progress=scans.progress)
    result.write(folder, overwrite=True, key=key)
    return transform, result.report


def registered_pair(scans: CaseScans, transform: sitk.Transform) -> Pair:
    normal, low, progress = scans.normal, scans.low, scans.progress
    noise, excluded = "simulated" if low.is_simulated else "real", _excluded(scans)
    if _on_one_grid(scans) and transform.GetParameters() == transforms.translation((0, 0, 0)).GetParameters():
        return Pair(normal, low.voxels, normal.voxels, ~(padding_of(normal) | padding_of(low) | excluded), noise)
    deformation = transforms.deformation_of(transform, normal)
    if scans.settings.warp == "low":
        noisy, valid = warp(low, deformation, onto=normal, keep_noise=True, progress=progress)
        noisy[(padding := padding_of(normal))] = PADDING_HU
        return Pair(normal, noisy, normal.voxels, valid & ~(padding | excluded), noise)
    clean, valid = warp(
        normal, deformation.inverse(low), onto=low, keep_noise=False, excluded=excluded, progress=progress
    )
    valid &= ~padding_of(low)
    clean[~valid] = PADDING_HU
    return Pair(low, low.voxels, clean, valid, noise, place=lambda points: transforms.map_points(transform, points))


def simulated_pair(scans: CaseScans, dose_reduction: float | None) -> Pair:
    settings, normal, progress = scans.settings, scans.normal, scans.progress
    seed = zlib.crc32(f"{settings.seed} {scans.case.case}".encode())
    if settings.i0 or settings.dose:
        noisy = simulate_scan(normal, i0=settings.i0, dose=settings.dose, seed=seed, progress=progress)
    elif scans.case.low:
        noisy = simulate_like(normal, scans.low, seed=seed, progress=progress)
    else:
        dose = 1 - dose_reduction / 100 if dose_reduction else _DOSE_IF_UNKNOWN
        noisy = simulate_scan(normal, dose=dose, seed=seed, progress=progress)
    return Pair(
        normal, noisy.voxels, normal.voxels, ~(padding_of(normal) | _excluded(scans)), "simulated", is_exact=True
    )


def unpaired(scans: CaseScans) -> Pair:
    return Pair(scans.low, scans.low.voxels, None, ~padding_of(scans.low), "unpaired")


def _needs_no_registration(scans: CaseScans) -> bool:
    """In either order, since only the less noisy scan shows the detail, and they may have been swapped."""
    orders = permutations(each.planes() for each in (scans.normal, scans.low))
    return _on_one_grid(scans) and any(is_aligned(*order, pixel_mm=scans.low.pixel_mm) for order in orders)


def _on_one_grid(scans: CaseScans) -> bool:
    normal, low = scans.normal, scans.low
    return normal.voxels.shape == low.voxels.shape and normal.geometry.matches(low.geometry, normal.voxels.shape)


def _excluded(scans: CaseScans) -> NDArray[np.bool_]:
    normal, path = scans.normal, scans.case.exclude
    return inside_boxes(read_boxes(path) if path else [], normal.geometry, normal.voxels.shape)
