"""Denoising a whole scan."""

from dataclasses import replace
from os import PathLike

from ctdenoise.errors import InputError
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.inference.devices import choose_device
from ctdenoise.models.model import Model, load_model
from ctdenoise.progress import Progress, silent, track
from ctdenoise.provenance import denoised_by
from ctdenoise.scan import Scan
from ctdenoise.slicewise import blend, check_strength, store_planes


def prepare_denoiser(model: Model | str | PathLike[str], device: str) -> Denoiser:
    return Denoiser(model if isinstance(model, Model) else load_model(model), choose_device(device))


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
    strength = check_strength(model.info.default_strength if strength is None else strength)
    if scan.provenance and scan.provenance.action == "denoised":
        raise InputError(
            f"This scan was already denoised ({scan.provenance.record(length=79)}). A second pass would remove "
            "detail; denoise the original instead."
        )
    if source is not None and source.casefold() not in map(str.casefold, model.info.sources):
        raise InputError(f"The model '{model.name}' has no source '{source}'. It has: {', '.join(model.info.sources)}.")
    planes = scan.planes()
    blended = (blend(plane, clean, strength) for plane, clean in zip(planes, denoiser.stream(planes), strict=True))
    tracked = track(blended, stage=f"Denoising on {denoiser.device.type}", total=len(planes), progress=progress)
    voxels = store_planes(scan, tracked, in_place=in_place)
    return replace(scan, voxels=voxels, provenance=denoised_by(model.name, model.sha256, strength))
