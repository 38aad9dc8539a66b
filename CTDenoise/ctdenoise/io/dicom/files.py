"""Finding the DICOM images among whatever else a folder holds."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import pydicom
from pydicom import Dataset
from pydicom.uid import UID, ImplicitVRLittleEndian

from ctdenoise.errors import InputError
from ctdenoise.io.dicom.frames import Frame, frames_of
from ctdenoise.output import STAGING_SUFFIX

_PREAMBLE_LENGTH = 132
_SERIES_KEYWORDS = ("SeriesNumber", "SeriesInstanceUID", "PatientID")
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or every file below a folder, in a stable order."""
    if path.is_file():
        yield path
        return
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if not name.endswith(STAGING_SUFFIX))
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(names)))


def read_dataset(path: Path, *, pixels: bool) -> Dataset:
    dataset = pydicom.dcmread(path, force=True, stop_before_pixels=not pixels)
    if "TransferSyntaxUID" not in dataset.file_meta:
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    return dataset


def find_frames(files: list[Path]) -> list[Frame]:
    """Read the header of every DICOM image. A damaged one is an error, since it may be a slice of the scan."""
    frames: list[Frame] = []
    stubs = {}
    for path in files:
        start = _first_bytes(path)
        if _is_dicom(start):
            frames += _image_frames(path)
        elif len(start) < _PREAMBLE_LENGTH and not path.name.startswith("."):
            stubs[path] = start
    siblings = {_naming(frame.path): frame.path for frame in frames}
    for path, start in stubs.items():
        if (sibling := siblings.get(_naming(path))) and _first_bytes(sibling).startswith(start):
            raise InputError(
                f"{path} is truncated to {len(start)} bytes. Copy it again, or remove it if it is no slice."
            )
    return frames


def series_of(path: Path, *, keywords: tuple[str, ...] = _SERIES_KEYWORDS) -> tuple[str, ...] | None:
    """What tells this file's series from others, its number first. None if it is no DICOM image, or damaged."""
    try:
        if not _is_dicom(_first_bytes(path)):
            return None
        header = pydicom.dcmread(path, force=True, stop_before_pixels=True, specific_tags=[*keywords, "Rows"])
        values = (header.get(keyword) or "" for keyword in keywords)
        key = tuple(
            str(int(value or 0) if keyword == "SeriesNumber" else value)
            for keyword, value in zip(keywords, values, strict=True)
        )
    except Exception:  # pydicom raises all kinds on a broken file.
        return None
    return key if "Rows" in header else None


def _is_dicom(start: bytes) -> bool:
    return start[128:] == b"DICM" or (len(start) == _PREAMBLE_LENGTH and _starts_with_element(start))


def _first_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_PREAMBLE_LENGTH)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _starts_with_element(start: bytes) -> bool:
    """Old archives save DICOM with no preamble."""
    return start[:2] in _FIRST_GROUPS and start[3] == 0


def _naming(path: Path) -> tuple[Path, str]:
    """What the names of one series' files have in common."""
    return path.parent, path.suffix.lower() if path.suffix[1:].isalpha() else re.sub(r"\d+", "0", path.name)


def _image_frames(path: Path) -> list[Frame]:
    try:
        header = read_dataset(path, pixels=False)
        sop_class = UID(header.file_meta.get("MediaStorageSOPClassUID") or header.get("SOPClassUID") or "")
        if "Rows" in header:
            return frames_of(path, header)
    except InputError:
        raise
    except Exception as error:  # pydicom raises all kinds on a broken file.
        raise InputError(f"{path} is truncated or damaged ({error}).") from error
    if "CT Image" in sop_class.name or not len(header):
        raise InputError(f"{path} is truncated: it ends before its image.")
    return []
