"""The Python API. Each function takes a path, a `Scan` or a `SimpleITK.Image`; an image gives an image."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ctdenoise.errors import InputError
from ctdenoise.hounsfield import require_hounsfield
from ctdenoise.io.scans import read_scan, write_scan
from ctdenoise.models.catalog import DEFAULT_MODEL
from ctdenoise.progress import Progress, silent
from ctdenoise.scan import Scan

if TYPE_CHECKING:
    from SimpleITK import Image

    from ctdenoise.models.model import Model
    from ctdenoise.quality.contrast import Contrast
    from ctdenoise.registration.result import Registration
    from ctdenoise.workflows.pairs.case import CaseResult

FilePath: TypeAlias = str | PathLike[str]
ScanLike: TypeAlias = "Scan | Image | str | PathLike[str]"

read = read_scan


def write(scan: ScanLike, path: str | PathLike[str], *, overwrite: bool = False, progress: Progress = silent) -> Path:
    """Write a NIfTI, NRRD or MetaImage file if the path has such an ending, and else a DICOM folder."""
    return write_scan(_as_scan(scan, assume_hu=True), path, overwrite=overwrite, progress=progress)


def denoise(
    scan: ScanLike,
    *,
    model: "Model | str | PathLike[str]" = DEFAULT_MODEL,
    strength: float | None = None,
    device: str = "auto",
    source: str | None = None,
    assume_hu: bool = False,
    progress: Progress = silent,
) -> "Scan | Image":
    """Return a denoised copy.

    Args:
        model: A name from `ctdenoise models list`, a model file, or what `load_model` returned.
        strength: From 0 (the input) to 1 (all that the model removes). By default, the model's own choice.
        device: `auto`, `cpu`, `cuda` or `mps`.
        source: Which of a multi-source model's scanners the scan is from.
        assume_hu: Accept values that do not look like HU.
    """
    from ctdenoise.workflows.denoise import denoise_scan, prepare_denoiser

    loaded = _as_scan(scan, assume_hu=assume_hu)
    result = denoise_scan(loaded, prepare_denoiser(model, device), strength=strength, source=source, progress=progress)
    return _like(scan, result)


def simulate(
    scan: ScanLike,
    *,
    dose: float | None = None,
    i0: float | None = None,
    kernel: str = "auto",
    seed: int = 0,
    assume_hu: bool = False,
    progress: Progress = silent,
) -> "Scan | Image":
    """Return a copy with the noise of a lower dose added. Give either `dose` or `i0`.

    Args:
        dose: The fraction of the scan's own dose.
        i0: Photons a ray, for plain Poisson noise with no bowtie filter or electronic noise.
        kernel: `soft`, `standard`, `sharp`, `very-sharp`, or `auto` to match the scan's own noise.
    """
    from ctdenoise.workflows.simulate import simulate_scan

    loaded = _as_scan(scan, assume_hu=assume_hu)
    return _like(scan, simulate_scan(loaded, dose=dose, i0=i0, kernel=kernel, seed=seed, progress=progress))


def contrast(
    scan: ScanLike, *, center: Sequence[float], radius: float = 10, lines: int = 8, assume_hu: bool = False
) -> "Contrast":
    """Measure a nodule's Michelson contrast on `lines` radial lines, `radius` mm long, from `center` (LPS mm)."""
    from ctdenoise.workflows.contrast import nodule_contrast

    return nodule_contrast([_as_scan(scan, assume_hu=assume_hu)], center=center, radius=radius, lines=lines)[0]


def register(
    normal: ScanLike,
    low: ScanLike,
    *,
    preset: str = "default",
    parameter_files: Sequence[FilePath] = (),
    landmarks: Sequence[FilePath] = (),
    assume_hu: bool = False,
    progress: Progress = silent,
) -> "Registration":
    """Register a low-dose scan to a normal-dose one. The result has `registered`, `transform`, `report` and `write`."""
    from ctdenoise.workflows.register import register_scans

    return register_scans(
        *(_as_scan(each, assume_hu=assume_hu) for each in (normal, low)),
        preset=preset,
        parameter_files=list(map(Path, parameter_files)),
        landmarks=list(map(Path, landmarks)),
        progress=progress,
    )


def evaluate(
    scan: ScanLike,
    reference: "ScanLike | None" = None,
    *,
    window: str | Sequence[float] = "lung",
    assume_hu: bool = False,
) -> dict[str, Any]:
    """PSNR, SSIM, RMSE and S3, with their SDs and each slice's, in a named window or one from low to high HU."""
    from ctdenoise.quality.windows import parse_window
    from ctdenoise.workflows.evaluate import evaluate_scan

    return evaluate_scan(
        _as_scan(scan, assume_hu=assume_hu),
        None if reference is None else _as_scan(reference, assume_hu=assume_hu),
        window=parse_window(window if isinstance(window, str) else ",".join(map(str, window))),
    )


def pairs(
    cohort: FilePath,
    output: FilePath,
    *,
    patch: int = 45,
    ssim: float = 0.4,
    overwrite: bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> "list[CaseResult]":
    """Build a dataset, and return how each case fared. Settings: noise, i0, dose, preset, warp, seed."""
    from ctdenoise.datasets.cohort import read_cohort
    from ctdenoise.datasets.settings import PairSettings
    from ctdenoise.quality.patches import Selection
    from ctdenoise.workflows.pairs.cohort import build_dataset

    chosen = PairSettings(Selection(patch, ssim), **settings)
    return build_dataset(read_cohort(Path(cohort)), Path(output), chosen, overwrite=overwrite, progress=progress)


def train(
    datasets: FilePath | Sequence[FilePath],
    output: FilePath,
    *,
    start: FilePath | None = None,
    self_supervised: bool = False,
    sources: Sequence[str] = (),
    vgg: str | None = None,
    device: str = "auto",
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
    **recipe: Any,
) -> dict[str, Any]:
    """Train, and return what `ctdenoise train --json` prints. `recipe` takes any key, such as architecture or steps."""
    from ctdenoise.workflows.train import TrainingRequest, train_model

    folders = [Path(datasets)] if isinstance(datasets, str | PathLike) else list(map(Path, datasets))
    request = TrainingRequest(
        folders, recipe, None if start is None else str(start), vgg, device, sources, self_supervised
    )
    return train_model(request, Path(output), resume=resume, overwrite=overwrite, progress=progress)


def _as_scan(scan: ScanLike, *, assume_hu: bool) -> Scan:
    if isinstance(scan, str | PathLike):
        return read_scan(scan, assume_hu=assume_hu)
    if not isinstance(scan, Scan):
        if not hasattr(scan, "GetSpacing"):
            raise InputError(f"Expected a path, a Scan or a SimpleITK.Image, not {type(scan).__name__}.")
        from ctdenoise.io.itk import from_image

        scan = from_image(scan)
    require_hounsfield(replace(scan, assume_hu=scan.assume_hu or assume_hu))
    return scan


def _like(given: ScanLike, result: Scan) -> "Scan | Image":
    if isinstance(given, Scan | str | PathLike):
        return result
    from ctdenoise.io.itk import to_image

    return to_image(result, dimensions=given.GetDimension())
