"""Denoising a whole scan."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.inference.devices import choose_device
from ctdenoise.io.scans import write_planes, write_scan
from ctdenoise.models.model import Model, load_model
from ctdenoise.models.suitability import choose_source, outside_tested_range
from ctdenoise.neighbours import find_neighbours
from ctdenoise.preview import STAGE, Preview
from ctdenoise.progress import Progress, silent, track
from ctdenoise.provenance import denoised_by
from ctdenoise.quality.noise import scan_noise
from ctdenoise.scan import Scan
from ctdenoise.slicewise import blend, check_strength, store_planes


def prepare_denoiser(model: Model | str | PathLike[str], device: str) -> Denoiser:
    return Denoiser(model if isinstance(model, Model) else load_model(model), choose_device(device))


def require_original(scan: Scan) -> None:
    if scan.provenance and scan.provenance.action == "denoised":
        raise InputError(
            f"This scan was already denoised ({scan.provenance.record(length=79)}). A second pass would remove "
            "detail; denoise the original instead."
        )


def strength_for(scan: Scan, model: Model, asked: float | None) -> float:
    """Refuses a scan that has been denoised."""
    require_original(scan)
    return check_strength(model.info.default_strength if asked is None else asked)


def cautions(scan: Scan, model: Model, source: str | None) -> list[str]:
    """What the user should know about running this model on this scan."""
    notes = outside_tested_range(
        model.info,
        noise_hu=scan_noise(scan.planes(), slices=5),
        slice_mm=scan.slice_mm if scan.frames or len(scan.planes()) > 1 else None,
        body_part=scan.tag("BodyPartExamined"),
    )
    if model.info.is_multi_source and not choose_source(model.info, source, scan.vendor):
        sources = ", ".join(model.info.sources)
        notes.append(f"The scanner matches no single source of the model ({sources}), so their results were averaged.")
    return notes


def denoise_scan(
    scan: Scan,
    denoiser: Denoiser,
    *,
    strength: float | None = None,
    source: str | None = None,
    progress: Progress = silent,
) -> Scan:
    marked, planes = _denoising(scan, denoiser, strength, source, progress)
    return replace(marked, voxels=store_planes(scan, planes))


def denoise_to(
    path: Path,
    scan: Scan,
    denoiser: Denoiser,
    *,
    strength: float | None = None,
    source: str | None = None,
    overwrite: bool = False,
    preview: Preview | None = None,
    progress: Progress = silent,
) -> Path:
    """Write each slice while the network works on the next. The scan's own voxels may be written over."""
    marked, planes = _denoising(scan, denoiser, strength, source, progress, preview)
    if preview:
        voxels = store_planes(scan, planes, in_place=True, order=preview.order(scan))
        return write_scan(replace(marked, voxels=voxels), path, overwrite=overwrite)
    return write_planes(marked, planes, path, overwrite=overwrite)


def _denoising(
    scan: Scan,
    denoiser: Denoiser,
    strength: float | None,
    source: str | None,
    progress: Progress,
    preview: Preview | None = None,
) -> tuple[Scan, Iterator[NDArray]]:
    """The scan marked as denoised, and its new planes as they come."""
    model, planes = denoiser.model, scan.planes()
    strength = strength_for(scan, model, strength)
    slabs = find_neighbours(scan.plane_positions())[preview.order(scan) if preview else slice(None)]
    cleaned = denoiser.stream(planes, choose_source(model.info, source, scan.vendor), slabs=slabs)
    blended = (blend(planes[index], clean, strength) for index, clean in zip(slabs[:, 0], cleaned, strict=True))
    results = preview.filled(scan, blended) if preview else blended
    tracked = track(results, stage=f"{STAGE} {denoiser.device.type}", total=len(planes), progress=progress)
    return replace(scan, provenance=denoised_by(model.name, model.sha256, strength)), tracked
