"""Building a dataset case by case, so that it resumes and a bad case fails alone."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from ctdenoise.cluster import Failure, run_jobs
from ctdenoise.datasets import layout
from ctdenoise.datasets.cohort import REJECT, Case
from ctdenoise.datasets.settings import PairSettings
from ctdenoise.errors import InputError
from ctdenoise.io.tables import write_csv
from ctdenoise.output import check_output, write_json
from ctdenoise.progress import Progress, silent
from ctdenoise.quality.patches import PATCH_TISSUES
from ctdenoise.version import __version__
from ctdenoise.workflows.pairs.case import FAILED, REJECTED, CaseResult, build_case, describe, register_case


def build_dataset(
    cases: Sequence[Case],
    folder: Path,
    settings: PairSettings,
    *,
    overwrite: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> list[CaseResult]:
    """Cases already built from the same files and settings are kept."""
    described = describe(settings)
    _claim(folder, cases, described, overwrite=overwrite)
    work = partial(build_case, dataset=folder, settings=settings)
    results = {case.case: CaseResult(case.case, REJECTED) for case in cases if case.review == REJECT}

    def in_order() -> list[CaseResult]:
        return [results[case.case] for case in cases if case.case in results]

    wanted = [case for case in cases if case.review != REJECT]
    for case, result in run_jobs(work, wanted, stage="Building cases", scheduler=scheduler, progress=progress):
        results[case.case] = CaseResult(case.case, FAILED, [result.message]) if isinstance(result, Failure) else result
        _write_index(folder, described, [each.record for each in in_order() if each.record])
    _write_index(folder, described, [each.record for each in in_order() if each.record])
    write_csv(summary_rows(in_order()), folder / layout.SUMMARY)
    return in_order()


def register_cohort(
    cases: Sequence[Case],
    folder: Path,
    settings: PairSettings,
    *,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> list[CaseResult]:
    """Only the registrations, for a review before the dataset is built."""
    if not (folder / layout.INDEX).exists():
        _claim(folder, cases, describe(settings), overwrite=False)
    work = partial(register_case, dataset=folder, settings=settings)
    pairs = [case for case in cases if case.normal and case.low]
    return [
        CaseResult(case.case, FAILED, [result.message]) if isinstance(result, Failure) else result
        for case, result in run_jobs(work, pairs, stage="Registering cases", scheduler=scheduler, progress=progress)
    ]


def mean_dose_reduction(results: Sequence[CaseResult]) -> float | None:
    known = [each.record.dose_reduction for each in results if each.record and each.record.dose_reduction]
    return round(fmean(known), 1) if known else None


def summary_rows(results: Sequence[CaseResult]) -> list[list[Any]]:
    """Messages of failures are left out: they name input paths."""
    tissues = ["all", *(each.label for each in PATCH_TISSUES)]
    rows: list[list[Any]] = [
        ["case", "status", "source", "noise", "patches", *(f"{each} %" for each in tissues), "R %"]
    ]
    for result in results:
        cells: list[Any] = [""] * (len(rows[0]) - 2)
        if record := result.record:
            shares = (record.accepted.get(each) for each in tissues)
            cells = [
                record.source,
                record.noise,
                record.patches,
                *("" if s is None else round(100 * s) for s in shares),
            ]
            cells.append(round(record.dose_reduction, 1) if record.dose_reduction else "")
        rows.append([result.case, result.status, *cells])
    return rows


def _claim(folder: Path, cases: Sequence[Case], settings: dict[str, Any], *, overwrite: bool) -> None:
    if not (folder / layout.INDEX).exists():
        scans = [path for case in cases for path in (case.normal, case.low) if path and path.exists()]
        check_output(folder, folder=True, overwrite=overwrite, inputs=scans)
        _write_index(folder, settings, [])
    elif not overwrite and (built := (index := layout.read_index(folder))["cases"]):
        if index["settings"] != settings:
            raise InputError(f"{folder} holds a dataset with other settings. Pass --overwrite to build it anew.")
        if gone := {record.case for record in built} - {case.case for case in cases}:
            raise InputError(
                f"{folder} holds the case '{min(gone)}', which this cohort lacks. Pass --overwrite to drop it."
            )


def _write_index(folder: Path, settings: dict[str, Any], records: list[layout.CaseRecord]) -> None:
    index = {"format_version": layout.FORMAT_VERSION, "software_version": __version__, "settings": settings}
    write_json({**index, "cases": list(map(asdict, records))}, folder / layout.INDEX)
