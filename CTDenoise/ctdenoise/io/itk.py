"""Scans as SimpleITK images, and back."""

import locale
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import SimpleITK as sitk

from ctdenoise.errors import InputError
from ctdenoise.geometry import Geometry
from ctdenoise.provenance import Provenance
from ctdenoise.scan import Scan, as_voxels

PROVENANCE_KEY = "CTDenoise"
NIFTI_DESCRIPTION_KEY = "ITK_FileNotes"
_DICOM_DERIVATION_KEY = "0008|2111"


def from_image(image: sitk.Image, *, assume_hu: bool = False) -> Scan:
    """Copy a 2-D or 3-D image into a scan."""
    if image.GetNumberOfComponentsPerPixel() != 1 or "complex" in image.GetPixelIDTypeAsString():
        raise InputError("The image has several values in each voxel, as a colour picture does; CT in HU has one.")
    if any(side > 1 for side in image.GetSize()[3:]):
        raise InputError(f"The image has {image.GetDimension()} dimensions. Save each phase as a volume of its own.")
    keys = filter(image.HasMetaDataKey, (PROVENANCE_KEY, NIFTI_DESCRIPTION_KEY, _DICOM_DERIVATION_KEY))
    provenance = Provenance.parse("\n".join(map(image.GetMetaData, keys)))
    if image.GetDimension() == 2:
        image = sitk.JoinSeries([image])
    while image.GetDimension() > 3:
        image = image[..., 0]
    view = sitk.GetArrayViewFromImage(image)
    voxels = as_voxels(view)
    return Scan(
        np.array(view) if voxels is view else voxels, geometry_of(image), provenance=provenance, assume_hu=assume_hu
    )


def geometry_of(image: sitk.Image) -> Geometry:
    return Geometry.from_parts(spacing=image.GetSpacing(), origin=image.GetOrigin(), direction=image.GetDirection())


def to_image(scan: Scan, *, dimensions: int = 3) -> sitk.Image:
    """Copy a scan into an image. Of its headers only the provenance comes along."""
    if scan.geometry.uneven:
        raise InputError("The slices are unevenly spaced, which an ITK image cannot hold.")
    image = sitk.GetImageFromArray(scan.voxels, isVector=False)
    image.SetSpacing(scan.geometry.spacing.tolist())
    image.SetOrigin(scan.geometry.origin.tolist())
    image.SetDirection(scan.geometry.direction.ravel().tolist())
    if dimensions == 2:
        image = image[:, :, 0]
    if scan.provenance:
        image.SetMetaData(PROVENANCE_KEY, scan.provenance.record())
    return image


@contextmanager
def unicode_paths() -> Iterator[None]:
    """ITK hands UTF-8 paths to the C runtime, which on Windows reads them so only under a UTF-8 locale."""
    previous = locale.setlocale(locale.LC_CTYPE)
    if sys.platform == "win32":
        locale.setlocale(locale.LC_CTYPE, ".UTF-8")
    try:
        yield
    finally:
        locale.setlocale(locale.LC_CTYPE, previous)
