"""NIfTI, NRRD and MetaImage files."""

import gzip
import os
import re
import zlib
from dataclasses import replace
from math import prod
from pathlib import Path

import SimpleITK as sitk

from ctdenoise.errors import InputError
from ctdenoise.io.formats import DETACHED_ENDINGS, NIFTI_ENDINGS, volume_ending
from ctdenoise.io.itk import NIFTI_DESCRIPTION_KEY, from_image, to_image, unicode_paths
from ctdenoise.output import staged_file
from ctdenoise.scan import Scan, check_size

_NIFTI_DESCRIPTION_LENGTH = 79
_DATA_FILE = re.compile(rb"^(?:ElementDataFile *=|data ?file:) *(.+?)\s*$", re.MULTILINE)


def read_volume(path: Path, *, assume_hu: bool = False) -> Scan:
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    try:
        with unicode_paths():
            reader.ReadImageInformation()
            check_size((*reader.GetSize(), reader.GetNumberOfComponents()), path.name)
            if volume_ending(path) in NIFTI_ENDINGS:
                _require_whole_nifti(path, reader)
            image = reader.Execute()
    except (RuntimeError, EOFError, OSError, zlib.error) as error:
        reason = str(error).strip().splitlines()[-1]
        raise InputError(
            f"Cannot read {path}: it is truncated, damaged or not what its name says ({reason})."
        ) from error
    return replace(from_image(image, assume_hu=assume_hu), files=(path.resolve(), *data_files(path)))


def write_volume(scan: Scan, path: Path, *, compress: bool = False) -> None:
    image = to_image(scan)
    ending = volume_ending(path) or ""
    if scan.provenance and ending in NIFTI_ENDINGS:
        image.SetMetaData(NIFTI_DESCRIPTION_KEY, scan.provenance.record(length=_NIFTI_DESCRIPTION_LENGTH))
    with staged_file(path) as staged, unicode_paths():
        # ITK knows its endings in lower case only.
        lower_case = staged.with_name(staged.name[: -len(ending)] + ending)
        sitk.WriteImage(image, str(lower_case), compress, 1 if compress else -1)
        lower_case.rename(staged)


def _require_whole_nifti(path: Path, reader: sitk.ImageFileReader) -> None:
    """ITK fills the missing part of a short NIfTI file with zeros, which would pass for water."""
    needed = float(reader.GetMetaData("vox_offset")) + prod(reader.GetSize()) * int(reader.GetMetaData("bitpix")) / 8
    with (gzip.open if volume_ending(path) == ".nii.gz" else open)(path, "rb") as file:
        if file.seek(0, os.SEEK_END) < needed:
            raise EOFError("the file ends before its last voxel")


def data_files(path: Path) -> list[Path]:
    """Those that a detached header names."""
    if volume_ending(path) not in DETACHED_ENDINGS:
        return []
    named = (path.parent / os.fsdecode(name) for name in _DATA_FILE.findall(path.read_bytes()))
    return [each.resolve() for each in named if each.exists()]
