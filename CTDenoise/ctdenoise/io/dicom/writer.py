"""Writing a scan as a new, derived DICOM series."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset, dcmwrite
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

from ctdenoise.io.dicom.encoded import encoded, new_dataset
from ctdenoise.io.dicom.encoding import choose_rescale, set_pixels
from ctdenoise.io.dicom.frames import Frame
from ctdenoise.io.dicom.templates import slice_templates
from ctdenoise.output import staged_folder
from ctdenoise.provenance import Provenance, plain_text
from ctdenoise.scan import Scan
from ctdenoise.threads import map_in_threads
from ctdenoise.version import __version__

_FILE_PREFIX = "ctdenoise-"
_DESCRIPTION_LENGTH = 64
_SERIES_NUMBER_OFFSETS = {"denoised": 1000, "simulated": 2000}


def write_series(scan: Scan, folder: Path, planes: Iterable[NDArray]) -> None:
    """`planes` are the values for `scan.planes()`, each written as it comes."""
    provenance = scan.provenance or Provenance("converted")
    first = scan.frames[0] if scan.frames else None
    rescale = choose_rescale(scan.voxels, first.rescale if first else (1.0, 0.0))
    series = _series_attributes(provenance, first)
    description = _description(provenance, first.text("SeriesDescription") if first else "")
    numbers = _instance_numbers(scan)
    equipment = encoded(ContributingEquipmentSequence=[_equipment()])
    purpose = encoded(PurposeOfReferenceCodeSequence=[_code("121322", "Source image for image processing operation")])

    def files(staging: Path) -> Iterator[tuple[Path, BytesIO]]:
        for index, (dataset, plane) in enumerate(zip(slice_templates(scan), planes, strict=True)):
            earlier = dataset.get("ContributingEquipmentSequence")
            dataset.update(series | equipment)
            if earlier:
                dataset.ContributingEquipmentSequence = [*earlier, _equipment()]
            dataset.add_new("SeriesDescription", "LO", description)
            dataset.add_new("SOPInstanceUID", "UI", generate_uid())
            dataset.add_new("InstanceNumber", "IS", numbers[index])
            if scan.frames and scan.frames[index].text("SOPInstanceUID"):
                dataset.SourceImageSequence = [_reference(scan.frames[index], purpose)]
            set_pixels(dataset, _as_in_source(scan, plane) if scan.frames else plane, rescale)
            dataset.file_meta = FileMetaDataset()
            dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
            dcmwrite(content := BytesIO(), dataset, enforce_file_format=True)
            yield staging / f"{_FILE_PREFIX}{numbers[index]:05}.dcm", content

    with staged_folder(folder, replaces=f"{_FILE_PREFIX}{'[0-9]' * 5}.dcm") as staging:
        list(map_in_threads(lambda file: file[0].write_bytes(file[1].getbuffer()), files(staging)))


def _as_in_source(scan: Scan, plane: NDArray) -> NDArray:
    image = np.empty((1, *scan.voxels.shape[1:]), plane.dtype)
    scan.planes(image)[0] = plane
    return np.asarray(image[0])


def _instance_numbers(scan: Scan) -> range:
    """Count the way the source did, so that both series scroll alike in a viewer."""
    count = len(scan.planes())
    if scan.frames and (scan.frames[0].number or 0) > (scan.frames[-1].number or 0):
        return range(count, 0, -1)
    return range(1, count + 1)


def _series_attributes(provenance: Provenance, source: Frame | None) -> dict[Any, Any]:
    number, now = (source and source.integer("SeriesNumber")) or 0, datetime.now()
    return encoded(
        SOPClassUID=CTImageStorage,
        Modality="CT",
        ImageType=["DERIVED", "SECONDARY", "AXIAL"],
        SeriesInstanceUID=generate_uid(),
        SeriesNumber=(number + _SERIES_NUMBER_OFFSETS.get(provenance.action, 3000)) % 2**31,
        DerivationDescription=provenance.record(),
        InstanceCreationDate=f"{now:%Y%m%d}",
        InstanceCreationTime=f"{now:%H%M%S}",
    )


def _description(provenance: Provenance, original: str) -> str:
    """The original's name comes last, since the field is short."""
    action = "" if provenance.action == "denoised" else f"{provenance.action} "
    ours = f"CTDenoise {action}{plain_text(provenance.settings)}"[:48].strip() + " (research only)"
    whole = f"{ours} {original}".replace("\\", " ")
    return whole.encode()[:_DESCRIPTION_LENGTH].decode(errors="ignore").strip()


def _equipment() -> Dataset:
    equipment = Dataset()
    equipment.Manufacturer = "CTDenoise"
    equipment.SoftwareVersions = __version__
    equipment.PurposeOfReferenceCodeSequence = [_code("109102", "Processing Equipment")]
    return equipment


def _reference(frame: Frame, purpose: dict[Any, Any]) -> Dataset:
    reference = new_dataset(purpose)
    reference.ReferencedSOPClassUID = frame.header.get("SOPClassUID") or CTImageStorage
    reference.ReferencedSOPInstanceUID = frame.header.SOPInstanceUID
    if frame.index is not None:
        reference.ReferencedFrameNumber = frame.index + 1
    return reference


def _code(value: str, meaning: str) -> Dataset:
    code = Dataset()
    code.CodeValue, code.CodingSchemeDesignator, code.CodeMeaning = value, "DCM", meaning
    return code
