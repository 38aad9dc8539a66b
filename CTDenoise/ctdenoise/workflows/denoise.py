"""Denoising a whole scan."""

from dataclasses import replace
from os import PathLike

from ctdenoise.errors import InputError
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.inference.devices import choose_device
from ctdenoise.models.model import Model, load_model
from ctdenoise.models.suitability import choose_source, outside_tested_range
from ctdenoise.progress import Progress, silent, track
from ctdenoise.provenance import denoised_by
from ctdenoise.quality.noise import scan_noise
from ctdenoise.scan import Scan
from ctdenoise.slicewise import blend, check_strength, store_planes


def prepare_denoiser(model: Model | str | PathLike[str], device: str) -> Denoiser:
    return Denoiser(model if isinstance(model, Model) else load_model(model), choose_device(device))


def strength_for(scan: Scan, model: Model, asked: float | None) -> float:
    """Refuses a scan that has been denoised."""
    if scan.provenance and scan.provenance.action == "denoised":
        raise InputError(
            f"This scan was already denoised ({scan.provenance.record(length=79)}). A second pass would remove "
            "detail; denoise the original instead."
        )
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
    in_place: bool = False,
    progress: Progress = silent,
) -> Scan:
    """`in_place` reuses the scan's array, for a caller who has no more use for it."""
    model = denoiser.model
    strength = strength_for(scan, model, strength)
    planes = scan.planes()
    cleaned = denoiser.stream(planes, choose_source(model.info, source, scan.vendor))
    blended = (blend(plane, clean, strength) for plane, clean in zip(planes, cleaned, strict=True))
    tracked = track(blended, stage=f"Denoising on {denoiser.device.type}", total=len(planes), progress=progress)
    voxels = store_planes(scan, tracked, in_place=in_place)
    return replace(scan, voxels=voxels, provenance=denoised_by(model.name, model.sha256, strength))
