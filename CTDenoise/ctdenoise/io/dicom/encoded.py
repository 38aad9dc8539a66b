"""Attributes that all slices of a series share, encoded once: pydicom then only copies their bytes."""

from io import BytesIO
from typing import Any

from pydicom import Dataset
from pydicom.charset import default_encoding
from pydicom.filebase import DicomBytesIO
from pydicom.filereader import data_element_generator
from pydicom.filewriter import write_dataset


def encoded(**attributes: Any) -> dict[Any, Any]:
    """For `Dataset.update`. Text must be ASCII, which every character set holds."""
    dataset, buffer = Dataset(), DicomBytesIO()
    dataset.update(attributes)  # type: ignore[arg-type]
    buffer.is_implicit_VR, buffer.is_little_endian = False, True
    write_dataset(buffer, dataset)
    return {element.tag: element for element in data_element_generator(BytesIO(buffer.getvalue()), False, True)}


def new_dataset(elements: dict[Any, Any]) -> Dataset:
    """One that pydicom writes without decoding its elements first."""
    dataset = Dataset(dict(elements))
    dataset.set_original_encoding(False, True, default_encoding)
    return dataset
