"""The user's low-dose scans, from datasets or as they are, as the data of a self-supervised training."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ctdenoise.datasets import layout
from ctdenoise.datasets.splits import patient_key
from ctdenoise.errors import InputError
from ctdenoise.fingerprint import fingerprint
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.io.scans import read_scan, scan_files
from ctdenoise.progress import Progress, track
from ctdenoise.spreading import spread_out
from ctdenoise.training.data import TrainingData
from ctdenoise.training.from_datasets import cases_of, open_datasets, validation_patients
from ctdenoise.training.self_supervised import LowDoseScan, self_supervised_data
from ctdenoise.workflows.denoise import require_original

_MOST_SCANS = 32


def adaptation_data(
    inputs: Sequence[Path],
    teacher: Denoiser,
    *,
    patch: int,
    sources: Sequence[str],
    reading: dict[str, Any],
    progress: Progress,
) -> TrainingData:
    datasets = [path for path in inputs if (path / layout.INDEX).exists()]
    paths, cases = [path for path in inputs if path not in datasets], open_datasets(datasets)
    # Those whom a training with pairs would hold out stay unseen, so that `compare` can score the model.
    unseen = validation_patients([case for case in cases if case.record.patches])
    cases = [case for case in cases_of(cases, sources) if patient_key(case.record.patient) not in unseen]
    cases, paths = spread_out(cases, _MOST_SCANS), spread_out(paths, _MOST_SCANS)
    if not (count := len(cases) + len(paths)):
        raise InputError("The datasets hold no case to adapt to.")

    def scans() -> Iterator[LowDoseScan]:
        for case in cases:
            yield LowDoseScan(case.load(layout.NOISY), case.positions_mm, case.record.slice_mm)
        for scan in (read_scan(path, **reading) for path in paths):
            require_original(scan)
            yield LowDoseScan(scan.planes(), scan.plane_positions(), scan.slice_mm)

    key = fingerprint(
        [file for path in paths for file in scan_files(path)],
        [reading.get("series"), *(case.record.key for case in cases)],
    )
    tracked = track(scans(), stage="Measuring the noise", total=count, progress=progress)
    data = self_supervised_data(tracked, count, teacher, patch=patch)
    return replace(data, patients=sorted({patient_key(case.record.patient) for case in cases}), key=key)
