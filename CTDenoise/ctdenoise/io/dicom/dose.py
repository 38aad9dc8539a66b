"""DICOM radiation dose reports."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydicom import Dataset

from ctdenoise.errors import InputError
from ctdenoise.io.dicom.files import read_dataset

_ACQUISITION, _EVENT_UID, _DLP = "113819", "113769", "113838"


class Exposure(NamedTuple):
    event_uid: str
    dlp: float
    """mGy·cm."""


def read_exposures(path: Path) -> list[Exposure]:
    """Each acquisition that has a dose-length product, in the report's order."""
    try:
        exposures = [
            Exposure(
                next((str(item.UID) for item in _find(acquisition, _EVENT_UID)), ""),
                float(dlp.MeasuredValueSequence[0].NumericValue),
            )
            for acquisition in _find(read_dataset(path, pixels=False), _ACQUISITION)
            for dlp in _find(acquisition, _DLP)
            if dlp.get("MeasuredValueSequence")
        ]
    except Exception as error:  # pydicom raises all kinds on a broken file.
        raise InputError(f"Cannot read the dose report {path}: {error}") from error
    if not exposures:
        raise InputError(f"{path} is not a structured CT dose report with a DLP. Type the DLP instead.")
    return exposures


def _find(parent: Dataset, code: str) -> Iterator[Dataset]:
    for item in parent.get("ContentSequence", []):
        if any(name.get("CodeValue") == code for name in item.get("ConceptNameCodeSequence", [])):
            yield item
        else:
            yield from _find(item, code)
