"""Storing HU as 16-bit pixel data without losing range or precision."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.valuerep import format_number_as_ds

from ctdenoise.errors import InputError
from ctdenoise.io.dicom.encoded import encoded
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
    """A slice that the series' rescale cannot hold gets its own."""
    slope, intercept = rescale = choose_rescale(image, rescale)
    if image.dtype.kind == "i":
        stored = (image - np.array(int(intercept)).astype(np.int16)).astype("<i2", copy=False)  # Wrapping cancels out.
    else:
        stored = np.rint((image - np.float64(intercept)) / slope).astype("<i2")
    dataset.update(_pixel_description(image.shape, rescale))
    dataset.add_new("PixelData", "OW", stored.tobytes())
    # Viewers hide this value, so it is declared only where no real pixel can share it.
    if image.min() <= _BELOW_ANY_AIR_HU and (padding := find_padding(image)).any():
        dataset.add_new("PixelPaddingValue", "SS", int(stored.flat[padding.argmax()]))


@lru_cache(4)
def _pixel_description(shape: tuple[int, ...], rescale: tuple[float, float]) -> dict[Any, Any]:
    return encoded(
        Rows=shape[0],
        Columns=shape[1],
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        BitsAllocated=16,
        BitsStored=16,
        HighBit=15,
        PixelRepresentation=1,
        RescaleSlope=decimal_string(rescale[0]),
        RescaleIntercept=decimal_string(rescale[1]),
        RescaleType="HU",
    )


def decimal_string(value: float) -> str:
    return str(int(value)) if value.is_integer() else format_number_as_ds(float(value))
