"""ITK transforms, from the normal-dose scan's points to the low-dose scan's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from ctdenoise.deformation import Deformation, coarse_grid
from ctdenoise.errors import InputError
from ctdenoise.io.itk import unicode_paths
from ctdenoise.registration.parameters import Stage
from ctdenoise.scan import Scan

_LINEAR = {
    "EulerTransform": sitk.Euler3DTransform,
    "SimilarityTransform": sitk.Similarity3DTransform,
    "AffineTransform": lambda: sitk.AffineTransform(3),
}
_SPLINES = ("BSplineTransform", "RecursiveBSplineTransform")
_KINDS = ("TranslationTransform", *_LINEAR, *_SPLINES)


def require_convertible(stage: Stage, path: Path) -> None:
    if stage["Transform"][0] not in _KINDS or stage.get("BSplineTransformSplineOrder", ["3"]) != ["3"]:
        raise InputError(f"{path}: a transform file cannot hold that. Use {', '.join(_KINDS)}; splines must be cubic.")
    if stage.get("HowToCombineTransforms", ["Compose"]) != ["Compose"]:
        raise InputError(f'{path}: an ITK transform file needs (HowToCombineTransforms "Compose").')


def translation(shift: Sequence[float] | NDArray) -> sitk.Transform:
    return sitk.AffineTransform(np.eye(3).ravel().tolist(), list(map(float, shift)))


def from_elastix(results: Sequence[Stage], shift: NDArray) -> sitk.Transform:
    """Elastix's stages in turn, and then the shift. A composite applies its last member first."""
    return sitk.CompositeTransform([translation(shift), *map(_convert, reversed(results))])


def _convert(result: Stage) -> sitk.Transform:
    def numbers(*names: str) -> list[float]:
        return [float(value) for name in names for value in result[name]]

    kind, parameters = result["Transform"][0], numbers("TransformParameters")
    if kind == "TranslationTransform":
        return translation(parameters)
    if kind in _SPLINES:
        spline = sitk.BSplineTransform(3)
        direction = np.reshape(numbers("GridDirection"), (3, 3)).T  # Elastix lists it by columns.
        spline.SetFixedParameters([*numbers("GridSize", "GridOrigin", "GridSpacing"), *direction.ravel().tolist()])
        spline.SetParameters(parameters)
        return spline
    linear = _LINEAR[kind]()
    linear.SetCenter(numbers("CenterOfRotationPoint"))
    if result.get("ComputeZYX") == ["true"]:
        linear.SetComputeZYX(True)
    linear.SetParameters(parameters)
    return sitk.AffineTransform(linear.GetMatrix(), linear.GetTranslation(), linear.GetCenter())


def map_points(transform: sitk.Transform, points: NDArray) -> NDArray[np.float64]:
    return np.array([transform.TransformPoint(point) for point in points.tolist()]).reshape(-1, 3)


def deformation_of(transform: sitk.Transform, normal: Scan) -> Deformation:
    grid, shape = coarse_grid(normal)
    parts = (grid.origin, grid.spacing, grid.direction.ravel())
    field = sitk.TransformToDisplacementField(
        transform, sitk.sitkVectorFloat64, shape[::-1], *(part.tolist() for part in parts)
    )
    return Deformation(grid, grid.all_points(shape) + sitk.GetArrayViewFromImage(field))


def write_transform(transform: sitk.Transform, path: Path) -> None:
    with unicode_paths():
        sitk.WriteTransform(transform, str(path))


def read_transform(path: Path) -> sitk.Transform:
    with unicode_paths():
        return sitk.ReadTransform(str(path))
