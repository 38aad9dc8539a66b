"""Running elastix, with the normal-dose scan fixed."""

import re
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.extras import require
from ctdenoise.progress import Progress, silent
from ctdenoise.registration import transforms
from ctdenoise.registration.parameters import Stage, fit_pyramids, preset_files, read_stage
from ctdenoise.registration.preparation import normalise_locally, shrink, without_padding
from ctdenoise.registration.table_shift import find_shift
from ctdenoise.scan import Scan
from ctdenoise.threads import map_in_threads

_DEFAULT_VOXEL_MM = 1.4
_SHIFT_VOXEL_MM = 5
_FEWEST_VOXELS = 4
_BODY_HU = -950
# We warp the scan ourselves, and points are always LPS.
_ALWAYS = {"WriteResultImage": ["false"], "UseDirectionCosines": ["true"], "HowToCombineTransforms": ["Compose"]}


def load_stages(preset: str, parameter_files: Sequence[Path] = ()) -> list[Stage]:
    files = parameter_files or preset_files(preset)
    stages = list(map(read_stage, files))
    for stage, path in zip(stages, files, strict=True):
        transforms.require_convertible(stage, path)
    return stages


def find_transform(
    normal: Scan, low: Scan, *, preset: str, parameter_files: Sequence[Path] = (), progress: Progress = silent
) -> sitk.Transform:
    """From the normal-dose scan's points to the low-dose scan's. The user's own files see the scans at full size."""
    stages = load_stages(preset, parameter_files)
    require("itk", package="itk-elastix", purpose="Registration")
    for name, scan in (("normal-dose", normal), ("low-dose", low)):
        if scan.geometry.uneven:
            raise InputError(f"The {name} scan's slices are unevenly spaced, and registration needs a regular grid.")
        if min(scan.voxels.shape) < _FEWEST_VOXELS:
            raise InputError(
                f"Registration needs {_FEWEST_VOXELS} slices; the {name} scan has {min(scan.voxels.shape)}."
            )
    progress("Registering", 0, 0)
    is_default = preset == "default" and not parameter_files
    fixed, moving = (shrink(scan, _DEFAULT_VOXEL_MM * is_default) for scan in (normal, low))
    shift = find_shift(*(shrink(scan, _SHIFT_VOXEL_MM) for scan in (normal, low)))
    moving = replace(moving, geometry=moving.geometry.moved(-shift))
    masks = _body_near(fixed), np.isfinite(moving.voxels)
    fixed, moving = map(without_padding, (fixed, moving))
    if is_default:
        fixed, moving = map_in_threads(normalise_locally, (fixed, moving))
    if not parameter_files:
        stages = [fit_pyramids(stage, fixed, moving) for stage in stages]
    return transforms.from_elastix(_run(fixed, moving, masks, stages), shift)


def _body_near(scan: Scan) -> NDArray[np.bool_]:
    """Samples in the air around the patient would be wasted."""
    body = scan.voxels > _BODY_HU
    for axis in (1, 2):
        body |= np.logical_or.accumulate(body, axis) & np.flip(
            np.logical_or.accumulate(np.flip(body, axis), axis), axis
        )
    return np.asarray(body & np.isfinite(scan.voxels))


def _run(fixed: Scan, moving: Scan, masks: tuple[NDArray, NDArray], stages: list[Stage]) -> list[Stage]:
    images = [_itk_image(scan.voxels, scan) for scan in (fixed, moving)]
    # Asking `itk` for these by their public names loads all of ITK, which takes five times as long.
    from itk.elxParameterObjectPython import elastixParameterObject
    from itk.itkElastixRegistrationMethodPython import itkElastixRegistrationMethodIF3IF3

    parameters, method = elastixParameterObject.New(), itkElastixRegistrationMethodIF3IF3.New()
    for stage in stages:
        parameters.AddParameterMap(stage | _ALWAYS)
    method.SetParameterObject(parameters)
    method.SetFixedImage(images[0])
    method.SetMovingImage(images[1])
    method.SetFixedMask(_itk_image(masks[0].astype(np.uint8), fixed))
    method.SetMovingMask(_itk_image(masks[1].astype(np.uint8), moving))
    with tempfile.TemporaryDirectory(prefix="ctdenoise-", ignore_cleanup_errors=True) as folder:
        # Only its log says why it failed.
        method.SetOutputDirectory(folder)
        method.SetLogToFile(True)
        try:
            method.UpdateLargestPossibleRegion()
        except RuntimeError as error:
            log = "".join(path.read_text(errors="replace") for path in Path(folder).glob("*.log"))
            causes = re.findall(r"(?:Description|ERROR|Error): *(.+)", f"{log}\n{error}")
            raise InputError(f"Elastix failed: {' '.join(dict.fromkeys(causes))[:400] or error}") from error
    found = method.GetTransformParameterObject()
    return [
        {name: list(values) for name, values in found.GetParameterMap(index).items()} for index in range(len(stages))
    ]


def _itk_image(voxels: NDArray, scan: Scan) -> Any:
    if "itk" not in sys.modules:
        import itkConfig

        itkConfig.DefaultFactoryLoading = False  # File readers and FFTs, which we never ask of it.
    import itk

    image = itk.image_from_array(np.ascontiguousarray(voxels), is_vector=False)
    image.SetSpacing(scan.geometry.spacing.tolist())
    image.SetOrigin(scan.geometry.origin.tolist())
    image.SetDirection(itk.matrix_from_array(np.ascontiguousarray(scan.geometry.direction)))
    return image
