"""One case of a dataset: its registration, its patches and its folder."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctdenoise.datasets import layout
from ctdenoise.datasets.cohort import ACCEPT, Case
from ctdenoise.datasets.dose import dose_reduction
from ctdenoise.datasets.layout import CaseRecord
from ctdenoise.datasets.settings import PairSettings
from ctdenoise.datasets.stored import StoredCase, StoredPairs, store_case
from ctdenoise.errors import InputError
from ctdenoise.fingerprint import fingerprint
from ctdenoise.io.markups import read_markups
from ctdenoise.io.scans import scan_files
from ctdenoise.output import staged_folder
from ctdenoise.progress import Progress
from ctdenoise.quality.agreement import measure_agreement
from ctdenoise.quality.noise import scan_noise
from ctdenoise.quality.pictures import save_sheet
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.registration.elastix import load_stages
from ctdenoise.workflows.pairs import volumes
from ctdenoise.workflows.pairs.volumes import CaseScans, Pair

BUILT, UP_TO_DATE, REGISTERED = "built", "up to date", "registered"
REJECTED, HELD_BACK, FAILED = "rejected", "held back", "failed"
_SAMPLES = 6


@dataclass(frozen=True)
class CaseResult:
    case: str
    status: str
    messages: list[str] = field(default_factory=list)
    record: CaseRecord | None = None


def describe(settings: PairSettings) -> dict[str, Any]:
    """The settings as a dataset records them, with no path."""
    described = asdict(settings)
    del described["parameter_files"]
    files = settings.parameter_files
    return {**described, "stages": load_stages(settings.preset, files) if files else None}


def register_case(case: Case, progress: Progress, *, dataset: Path, settings: PairSettings) -> CaseResult:
    _, report = volumes.registration_of(CaseScans(case, settings, progress), dataset)
    held = report["problems"] and case.review != ACCEPT
    return CaseResult(case.case, HELD_BACK if held else REGISTERED, report["problems"] + report["notes"])


def build_case(case: Case, progress: Progress, *, dataset: Path, settings: PairSettings) -> CaseResult:
    folder, reduction = layout.case_folder(dataset, case.case), dose_reduction(case)
    files = [file for path in (case.normal, case.low, case.exclude, case.nodules) if path for file in scan_files(path)]
    key = fingerprint(
        files, [describe(settings), case.series_normal, case.series_low, case.source, case.review, reduction]
    )
    if record := _finished(folder, key):
        return CaseResult(case.case, UP_TO_DATE, record.notes, replace(record, patient=case.patient_label))
    scans, notes = CaseScans(case, settings, progress), []
    if not case.normal:
        pair = volumes.unpaired(scans)
    elif not case.low or settings.noise == "synthetic":
        pair = volumes.simulated_pair(scans, reduction)
    else:
        transform, report = volumes.registration_of(scans, dataset)
        if report["problems"] and case.review != ACCEPT:
            return CaseResult(case.case, HELD_BACK, report["problems"])
        pair, notes = volumes.registered_pair(scans, transform), report["problems"] + report["notes"]
    record = CaseRecord(
        case=case.case,
        patient=case.patient_label,
        source=case.source or (scans.low if case.low else scans.normal).vendor or layout.UNKNOWN_SOURCE,
        noise=pair.noise,
        patches=0,
        affine=pair.grid.plane_geometry().affine.tolist(),
        slice_mm=pair.grid.slice_mm,
        noise_hu=scan_noise(pair.grid.planes(pair.noisy)),
        dose_reduction=reduction,
        nodules=pair.place(_nodules(case)).tolist(),
        notes=notes,
        key=key,
    )
    return CaseResult(case.case, BUILT, notes, _store(pair, record, folder, settings, progress))


def _finished(folder: Path, key: str) -> CaseRecord | None:
    with suppress(OSError, ValueError, TypeError, InputError):
        record = CaseRecord(**json.loads((folder / layout.CASE_RECORD).read_bytes()))
        for name in (layout.NOISY, *(layout.CLEAN, layout.ACCEPTED) * bool(record.patches)):
            StoredCase(record, folder, 0).load(name)
        return record if record.key == key else None
    return None


def _nodules(case: Case) -> NDArray:
    markups = read_markups(case.nodules) if case.nodules else []
    points = [point for each in markups if each.kind == "Fiducial" for point in each.points]
    if case.nodules and not points:
        raise InputError(f"{case.nodules} holds no point. Mark each nodule's centre in a point list.")
    return np.reshape(points, (-1, 3))


def _store(pair: Pair, record: CaseRecord, folder: Path, settings: PairSettings, progress: Progress) -> CaseRecord:
    arrays = {layout.NOISY: pair.grid.planes(pair.noisy)}
    if pair.clean is not None:
        noisy, clean, valid = map(pair.grid.planes, (pair.noisy, pair.clean, pair.valid))
        # Noise that was added to the clean scan itself cannot be out of line with it.
        selection = replace(settings.selection, ssim=-1, ssim_range=None) if pair.is_exact else settings.selection
        maps, _ = measure_agreement(
            clean, noisy, valid, pixel_mm=pair.grid.pixel_mm, selection=selection, progress=progress
        )
        accepted = maps.accepted(selection)
        if not accepted.any():
            raise InputError(
                f"No patch passes an SSIM of {selection.ssim:g} with means within {selection.hu_tolerance:g} HU."
            )
        arrays |= {layout.CLEAN: clean, layout.ACCEPTED: accepted}
        record = replace(record, patches=int(accepted.sum()), accepted=maps.acceptance(accepted))
    with staged_folder(folder, replaces="*") as staging:
        store_case(staging, record, arrays)
        if record.patches:
            _save_samples(StoredCase(record, staging, settings.selection.patch))
    return record


def _save_samples(case: StoredCase) -> None:
    zoom = max(135 // case.patch, 1)
    noisy, clean = StoredPairs([case], case.patch).draw(_SAMPLES, case.patch, np.random.default_rng(0))
    windows = [WINDOWS["lung" if patch.mean() < -250 else "abdomen"] for patch in clean]
    rows = [
        [
            (caption, window.scale(patch[0]).repeat(zoom, 0).repeat(zoom, 1))
            for patch, window in zip(patches, windows, strict=True)
        ]
        for caption, patches in ((f"Low, {case.record.noise}", noisy), ("Normal", clean))
    ]
    save_sheet(rows, case.folder / layout.SAMPLES)
