"""From a scan and a model to the figures of its report."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.models.suitability import choose_source
from ctdenoise.output import staged_folder, write_json
from ctdenoise.progress import Progress, silent, track
from ctdenoise.quality.transfer import Insert, refine_insert
from ctdenoise.reports.document import REPORT
from ctdenoise.scan import Scan
from ctdenoise.spreading import spread_out
from ctdenoise.version import __version__
from ctdenoise.workflows.denoise import cautions, strength_for
from ctdenoise.workflows.qa.checks import Checks
from ctdenoise.workflows.qa.report import qa_report
from ctdenoise.workflows.qa.slabs import denoise_slabs, take_slabs, with_noise

_SLICES = 8
_UNIFORM_PIXELS = 48
_CURVES = ("spectrum", "curves")


def run_qa(
    scan: Scan,
    denoiser: Denoiser,
    *,
    strength: float | None = None,
    source: str | None = None,
    noise_hu: float | None = None,
    uniform: Sequence[Sequence[float]] = (),
    inserts: Sequence[Sequence[float]] = (),
    progress: Progress = silent,
) -> tuple[dict[str, Any], Checks]:
    """`uniform` are centres in LPS mm; `inserts` have a diameter as their fourth number."""
    model, planes = denoiser.model, scan.in_planes()
    strength, branch = strength_for(scan, model, strength), choose_source(model.info, source, scan.vendor)
    places = [_locate(planes, point[:3]) for point in (*uniform, *inserts)]
    count = len(planes.voxels)
    chosen = sorted({*spread_out(range(count), _SLICES), *(at[0] for at in places)})
    slabs, offsets = take_slabs(scan, chosen)
    slabs = slabs if noise_hu is None else with_noise(slabs, offsets, noise_hu)
    images = planes.voxels[chosen].astype(np.float32)
    places = [(chosen.index(index), row, column) for index, row, column in places]
    checks = Checks(
        slabs,
        offsets,
        partial(denoise_slabs, denoiser, strength=strength, source=branch),
        scan.pixel_mm,
        [_square(images, *at) for at in places[: len(uniform)]],
        [
            _rod(images, *at, each[3] / 2 / scan.pixel_mm)
            for at, each in zip(places[len(uniform) :], inserts, strict=True)
        ],
    )
    steps = {
        "bias": checks.bias,
        "noise": lambda: checks.noise,
        "transfer": checks.transfer,
        "lesions": checks.lesions,
        "blobs": checks.blobs,
    }
    results: dict[str, Any] = {
        name: step() for name, step in track(steps.items(), stage="Checking", total=len(steps), progress=progress)
    }
    results["lesions"], results["detectability"] = results["lesions"]
    about = {
        "model": model.name,
        "architecture": model.info.architecture,
        "weights_sha256": model.sha256,
        "version": __version__,
        "strength": strength,
        "slices": len(chosen),
        "pixel_mm": scan.pixel_mm,
        "slice_mm": scan.slice_mm,
        "kernel": scan.tag("ConvolutionKernel"),
        "simulated": noise_hu is not None or scan.is_simulated,
        "notes": cautions(scan, model, source),
    }
    return about | results, checks


def write_qa(results: dict[str, Any], checks: Checks, folder: Path) -> dict[str, Any]:
    """Returns the figures without their curves."""
    figures = _without_curves(results)
    with staged_folder(folder) as staging:
        qa_report(results, checks).write(staging)
        write_json(figures, staging / "qa.json")
    return {"report": str(folder / REPORT), **figures}


def _without_curves(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_curves(each) for key, each in value.items() if key not in _CURVES}
    return list(map(_without_curves, value)) if isinstance(value, list) else value


def _locate(planes: Scan, point: Sequence[float]) -> tuple[int, float, float]:
    indices = planes.geometry.to_indices(point)[::-1]
    if not ((indices >= -0.5) & (indices < np.array(planes.voxels.shape) - 0.5)).all():
        raise InputError(f"The point {tuple(point)} lies outside the scan. Positions are LPS mm.")
    return round(indices[0]), float(indices[1]), float(indices[2])


def _square(images: NDArray, index: int, *center: float) -> tuple[int, slice, slice]:
    top, left = np.rint(np.subtract(center, _UNIFORM_PIXELS / 2)).astype(int).tolist()
    region = index, slice(top, top + _UNIFORM_PIXELS), slice(left, left + _UNIFORM_PIXELS)
    if min(top, left) < 0 or images[region].size < _UNIFORM_PIXELS**2:
        raise InputError(f"A uniform region is {_UNIFORM_PIXELS} pixels wide, and that one reaches outside the slice.")
    return region


def _rod(images: NDArray, index: int, row: float, column: float, radius: float) -> tuple[int, Insert]:
    insert: Insert | None = Insert(row, column, radius)
    for _ in range(3):
        insert = refine_insert(images[index], insert) if insert and 3 <= insert.radius < len(images[index]) else None
    if insert is None:
        raise InputError("No round insert lies there. It must be at least 6 pixels across, and stand out.")
    return index, insert
