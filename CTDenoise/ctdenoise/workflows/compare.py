"""Comparing models on those cases of a dataset that none of them learnt from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ctdenoise.datasets import layout
from ctdenoise.datasets.splits import patient_key
from ctdenoise.datasets.stored import StoredCase, open_dataset
from ctdenoise.errors import InputError
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.io.tables import write_csv
from ctdenoise.io.volume import write_volume
from ctdenoise.models.catalog import find_model
from ctdenoise.models.suitability import source_called
from ctdenoise.output import check_output, staged_folder
from ctdenoise.progress import Progress, silent, track
from ctdenoise.provenance import denoised_by
from ctdenoise.quality.patches import covered_pixels
from ctdenoise.quality.windows import Window
from ctdenoise.scan import Scan
from ctdenoise.slicewise import rounded_like
from ctdenoise.training import files
from ctdenoise.training.from_datasets import validation_patients
from ctdenoise.workflows.denoise import prepare_denoiser
from ctdenoise.workflows.evaluate import MEASURES, evaluate_scan

INPUT, REFERENCE, SCORES = "Input", "Reference", "scores.csv"


def compare_models(
    dataset: Path,
    models: Sequence[str],
    folder: Path,
    *,
    window: Window,
    slices: int,
    device: str = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> list[dict[str, Any]]:
    """For each case and method, its scores at accepted patches and the file that holds its scored slices."""
    if slices < 0:
        raise InputError(f"The number of slices must not be negative; got {slices}.")
    paths = list(dict.fromkeys(map(find_model, models)))
    cases = _unseen_cases(open_dataset(dataset), paths)
    check_output(folder, folder=True, overwrite=overwrite, inputs=[dataset, *paths])
    denoisers: dict[str, Denoiser] = {}
    for path in paths:
        name = path.absolute().parent.name if path.name == files.MODEL else path.stem
        while name in (INPUT, REFERENCE, *denoisers):
            name += "'"
        denoisers[name] = prepare_denoiser(path, device)
    rows = []
    with staged_folder(folder) as staging:
        for case in track(cases, stage="Comparing", total=len(cases), progress=progress):
            chosen, noisy, clean, masks = _scored_slices(case, slices)
            for method in (INPUT, *denoisers, REFERENCE):
                scan = {INPUT: noisy, REFERENCE: clean}.get(method) or _denoised(noisy, denoisers[method], case, chosen)
                name = f"{layout.folder_name(case.record.case)}-{layout.folder_name(method)}.nrrd"
                write_volume(scan, staging / name)
                scores = evaluate_scan(scan, None if scan is clean else clean, window=window, masks=masks)
                rows.append({"case": case.record.case, "method": method, "file": name, **scores})
        columns = ["case", "method", *MEASURES, "file"]
        write_csv([[*columns, "window"], *([*map(row.get, columns), str(window)] for row in rows)], staging / SCORES)
    return rows


def _unseen_cases(cases: list[StoredCase], models: list[Path]) -> list[StoredCase]:
    """A training's folder says whom it learnt from. Of any other model, `train`'s own split is assumed."""
    cases = [case for case in cases if case.record.patches]
    learnt = [files.read_patients(path.parent) for path in models if path.name == files.MODEL]
    patients = {patient_key(case.record.patient) for case in cases}
    unseen = patients.difference(*learnt) if learnt and all(learnt) else validation_patients(cases).difference(*learnt)
    if not unseen:
        raise InputError("No patient of this dataset is held out from training. A source needs two patients for that.")
    return [case for case in cases if patient_key(case.record.patient) in unseen]


def _scored_slices(case: StoredCase, count: int) -> tuple[np.ndarray, Scan, Scan, list[np.ndarray]]:
    accepted = case.load(layout.ACCEPTED)
    usable = np.flatnonzero(accepted.any(axis=(1, 2)))
    step = max(int(usable[-1] - usable[0] + 1) // count, 1) if count else 1
    chosen = np.arange(usable[0] + step // 2, usable[-1] + 1, step)[: count or None]
    geometry = case.geometry.regridded((1, 1, step), start=(0, 0, chosen[0]))
    noisy, clean = (Scan(case.load(name)[chosen], geometry) for name in (layout.NOISY, layout.CLEAN))
    covered = np.array([covered_pixels(each, noisy.voxels.shape[1:], case.patch) for each in accepted[chosen]])
    return chosen, noisy, clean, list(noisy.planes(covered))


def _denoised(noisy: Scan, denoiser: Denoiser, case: StoredCase, chosen: np.ndarray) -> Scan:
    source = source_called(denoiser.model.info, case.record.source)
    planes = denoiser.stream(case.load(layout.NOISY), source, slabs=case.slabs[chosen])
    provenance = denoised_by(denoiser.model.name, denoiser.model.sha256, 1)
    return replace(noisy, voxels=np.array([rounded_like(noisy.voxels, each) for each in planes]), provenance=provenance)
