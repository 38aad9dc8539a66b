"""Storing HU as 16-bit pixel data without losing range or precision."""

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.valuerep import format_number_as_ds

from ctdenoise.errors import InputError
from ctdenoise.padding import find_padding
from ctdenoise.scan import fits_int16

_BELOW_ANY_AIR_HU = -1500


def choose_rescale(voxels: NDArray, preferred: tuple[float, float]) -> tuple[float, float]:
    """One slope and intercept for the series: the source's own, if its steps are at most 1 HU and all fits."""
    extremes = np.array([voxels.min(), voxels.max()], float)
    for slope, intercept in (preferred, (1.0, 0.0), (1.0, np.rint(extremes[0]) + 2**15)):
        exact = voxels.dtype.kind == "f" or (slope == 1 and intercept.is_integer())
        if exact and 0 < slope <= 1 and fits_int16(np.rint((extremes - intercept) / slope)):
            return slope, intercept
    raise InputError(
        f"Values from {extremes[0]:g} to {extremes[1]:g} HU do not fit 16-bit DICOM in steps of 1 HU. "
        "Write a .nrrd or .nii.gz file instead."
    )


def set_pixels(dataset: Dataset, image: NDArray, rescale: tuple[float, float]) -> None:
    slope, intercept = rescale
    stored = np.rint((image - np.float64(intercept)) / slope).astype("<i2")
    dataset.Rows, dataset.Columns = image.shape
    dataset.SamplesPerPixel = 1
    dataset.PhotometricInterpretation = "MONOCHROME2"
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit, dataset.PixelRepresentation = 16, 16, 15, 1
    dataset.RescaleSlope, dataset.RescaleIntercept = map(decimal_string, rescale)
    dataset.RescaleType = "HU"
    dataset.add_new("PixelData", "OW", stored.tobytes())
    # Viewers hide this value, so it is declared only where no real pixel can share it.
    if image.min() <= _BELOW_ANY_AIR_HU and (padding := find_padding(image)).any():
        dataset.add_new("PixelPaddingValue", "SS", int(stored[padding][0]))


def decimal_string(value: float) -> str:
    return str(int(value)) if value.is_integer() else format_number_as_ds(float(value))
