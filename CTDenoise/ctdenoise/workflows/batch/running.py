"""Denoising the cases, with a record of each by which a second run skips it."""

import json
import shutil
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path

from ctdenoise.cluster import Failure, run_jobs
from ctdenoise.errors import InputError
from ctdenoise.fingerprint import fingerprint
from ctdenoise.hounsfield import require_hounsfield
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.inference.devices import choose_device
from ctdenoise.io.dicom.reader import read_stack
from ctdenoise.io.dicom.stacks import Stack, find_stacks
from ctdenoise.io.formats import volume_ending
from ctdenoise.io.scans import check_writable, read_scan, scan_files
from ctdenoise.io.tables import write_csv
from ctdenoise.models.catalog import find_model
from ctdenoise.models.model import load_model
from ctdenoise.models.suitability import choose_source
from ctdenoise.output import STAGING_SUFFIX, check_output, write_json
from ctdenoise.progress import Progress, silent
from ctdenoise.scan import Scan
from ctdenoise.slicewise import check_strength
from ctdenoise.workflows.batch.finding import BatchCase, find_cases
from ctdenoise.workflows.denoise import cautions, denoise_to, prepare_denoiser

DONE, SKIPPED, IGNORED, FAILED = "done", "skipped", "ignored", "failed"
SUMMARY = "summary.csv"
_RECORDS = ".ctdenoise-batch"


@dataclass(frozen=True)
class BatchSettings:
    model: str
    strength: float | None = None
    source: str | None = None
    series: str | None = None
    device: str = "auto"
    allow_gaps: bool = False
    assume_hu: bool = False
    overwrite: bool = False
    weights_sha256: str = ""


@dataclass(frozen=True)
class BatchResult:
    case: str
    status: str
    outputs: list[str] = field(default_factory=list)
    seconds: float = 0.0
    message: str = ""


def run_batch(
    folder: Path, output: Path, settings: BatchSettings, *, scheduler: str | None = None, progress: Progress = silent
) -> list[BatchResult]:
    settings, is_ours = _resolved(settings, here=not scheduler), (output / _RECORDS).is_dir()
    check_output(output, folder=True, overwrite=True, inputs=[folder] if folder.exists() else [])
    check_output(output / SUMMARY, folder=False, overwrite=settings.overwrite or is_ours)
    progress("Looking for scans", 0, 0)
    cases = find_cases(folder.absolute(), leaving_out=output)
    for leftover in list(output.rglob(f".*{STAGING_SUFFIX}")) if is_ours else ():
        shutil.rmtree(leftover, ignore_errors=True)
    work = partial(_run_case, output=output.absolute(), settings=settings)
    results = [
        BatchResult(case.place.as_posix(), FAILED, message=result.message) if isinstance(result, Failure) else result
        for case, result in run_jobs(work, cases, stage="Denoising scans", scheduler=scheduler, progress=progress)
    ]
    results = sorted((each for each in results if each.status != IGNORED or each.message), key=lambda each: each.case)
    if all(each.status == IGNORED for each in results):
        raise InputError(
            f"Found no CT scan to denoise under {folder}. {' '.join(each.message for each in results[:3])}".strip()
        )
    (output / _RECORDS).mkdir(parents=True, exist_ok=True)
    rows = [[each.case, each.status, "; ".join(each.outputs), each.seconds, each.message] for each in results]
    write_csv([["case", "status", "output", "seconds", "message"], *rows], output / SUMMARY)
    return results


def _resolved(settings: BatchSettings, *, here: bool) -> BatchSettings:
    """What would fail every case is refused before the first."""
    model = load_model(settings.model)
    choose_source(model.info, settings.source, "")
    if here:
        choose_device(settings.device)
    strength = check_strength(model.info.default_strength if settings.strength is None else settings.strength)
    return replace(
        settings, model=str(find_model(settings.model).absolute()), strength=strength, weights_sha256=model.sha256
    )


@lru_cache(maxsize=1)
def _denoiser(model: str, device: str, weights_sha256: str) -> Denoiser:
    denoiser = prepare_denoiser(model, device)
    if denoiser.model.sha256 != weights_sha256:
        raise InputError(f"{model} changed while the batch ran, or differs on this worker.")
    return denoiser


def _run_case(case: BatchCase, progress: Progress, *, output: Path, settings: BatchSettings) -> BatchResult:
    started, name = time.perf_counter(), case.place.as_posix()
    inputs = scan_files(case.files[0]) if volume_ending(case.place) else case.files
    key = fingerprint(inputs, [settings.weights_sha256, settings.strength, settings.source, settings.series])
    path = output / _RECORDS / f"{fingerprint([], name)[:24]}.json"
    record = json.loads(path.read_bytes()) if path.exists() else {}
    is_same = record.get("key") == key
    if is_same and record["result"] and all(_count(output / each) == count for each, count in record["counts"].items()):
        return replace(BatchResult(**record["result"]), status=SKIPPED)
    counts: dict[str, int] = {}
    notes: list[str] = []
    for place, scan in _scans(case, settings, notes):
        # An output of these very settings may be left from a run that was killed just before its record.
        overwrite = settings.overwrite or is_same
        check_writable(scan, output / place, overwrite=overwrite)
        write_json({"key": key, "result": None}, path)
        denoiser = _denoiser(settings.model, settings.device, settings.weights_sha256)
        notes += cautions(scan, denoiser.model, settings.source)
        denoise_to(
            output / place,
            scan,
            denoiser,
            strength=settings.strength,
            source=settings.source,
            overwrite=overwrite,
            progress=progress,
        )
        counts[place.as_posix()] = _count(output / place)
    seconds = round(time.perf_counter() - started, 1)
    result = BatchResult(name, DONE if counts else IGNORED, list(counts), seconds, " ".join(dict.fromkeys(notes)))
    if counts:
        write_json({"key": key, "result": asdict(result), "counts": counts}, path)
    return result


def _scans(case: BatchCase, settings: BatchSettings, notes: list[str]) -> Iterator[tuple[Path, Scan]]:
    if volume_ending(case.place):
        found: Iterable[tuple[Path, Scan]] = [(case.place, read_scan(case.files[0], assume_hu=settings.assume_hu))]
    else:
        stacks, others = find_stacks(case.files)
        notes += [f"Not denoised: {cause}." for _, cause in others[:1]]
        found = (
            _read(case, stack, settings)
            for stack in stacks
            if settings.series is None or stack.is_called(settings.series)
        )
    for place, scan in found:
        if scan.provenance and scan.provenance.action == "denoised":
            notes.append("Not denoised: it already is.")
        else:
            yield place, scan


def _read(case: BatchCase, stack: Stack, settings: BatchSettings) -> tuple[Path, Scan]:
    scan = read_stack(stack, allow_gaps=settings.allow_gaps, assume_hu=settings.assume_hu)
    require_hounsfield(scan)
    return case.place.with_name(case.place.name + (f"-part-{stack.part}" if stack.part else "")), scan


def _count(output: Path) -> int:
    """Enough to tell that a finished output has since lost something."""
    return len(list(output.glob("*.dcm"))) if output.is_dir() else output.stat().st_size if output.exists() else 0
