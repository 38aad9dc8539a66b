"""Writing a scan as a new, derived DICOM series."""

from datetime import datetime
from pathlib import Path

from pydicom import Dataset, FileMetaDataset, dcmwrite
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid

from ctdenoise.io.dicom.encoding import choose_rescale, set_pixels
from ctdenoise.io.dicom.frames import Frame
from ctdenoise.io.dicom.templates import slice_templates
from ctdenoise.output import staged_folder
from ctdenoise.progress import Progress, silent, track
from ctdenoise.provenance import Provenance, plain_text
from ctdenoise.scan import Scan
from ctdenoise.version import __version__

_FILE_PREFIX = "ctdenoise-"
_DESCRIPTION_LENGTH = 64
_SERIES_NUMBER_OFFSETS = {"denoised": 1000, "simulated": 2000}


def write_series(scan: Scan, folder: Path, *, progress: Progress = silent) -> None:
    provenance = scan.provenance or Provenance("converted")
    first = scan.frames[0] if scan.frames else None
    rescale = choose_rescale(scan.voxels, first.rescale if first else (1.0, 0.0))
    series = _series_attributes(provenance, first)
    numbers = _instance_numbers(scan)
    with staged_folder(folder, replaces=f"{_FILE_PREFIX}{'[0-9]' * 5}.dcm") as staging:
        slices = track(slice_templates(scan), stage="Writing", total=len(numbers), progress=progress)
        for index, (dataset, image) in enumerate(slices):
            dataset.update(series)
            dataset.SOPInstanceUID = generate_uid()
            dataset.InstanceNumber = numbers[index]
            dataset.ContributingEquipmentSequence = [*dataset.get("ContributingEquipmentSequence", []), _equipment()]
            if scan.frames and scan.frames[index].text("SOPInstanceUID"):
                dataset.SourceImageSequence = [_reference(scan.frames[index])]
            set_pixels(dataset, image, rescale)
            dataset.file_meta = FileMetaDataset()
            dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
            dcmwrite(staging / f"{_FILE_PREFIX}{numbers[index]:05}.dcm", dataset, enforce_file_format=True)


def _instance_numbers(scan: Scan) -> range:
    """Count the way the source did, so that both series scroll alike in a viewer."""
    count = len(scan.planes())
    if scan.frames and (scan.frames[0].number or 0) > (scan.frames[-1].number or 0):
        return range(count, 0, -1)
    return range(1, count + 1)


def _series_attributes(provenance: Provenance, source: Frame | None) -> Dataset:
    series = Dataset()
    series.SOPClassUID = CTImageStorage
    series.Modality = "CT"
    series.ImageType = ["DERIVED", "SECONDARY", "AXIAL"]
    series.SeriesInstanceUID = generate_uid()
    number = (source and source.integer("SeriesNumber")) or 0
    series.SeriesNumber = (number + _SERIES_NUMBER_OFFSETS.get(provenance.action, 3000)) % 2**31
    series.SeriesDescription = _description(provenance, source.text("SeriesDescription") if source else "")
    series.DerivationDescription = provenance.record()
    now = datetime.now()
    series.InstanceCreationDate, series.InstanceCreationTime = f"{now:%Y%m%d}", f"{now:%H%M%S}"
    return series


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


def _reference(frame: Frame) -> Dataset:
    reference = Dataset()
    reference.ReferencedSOPClassUID = frame.header.get("SOPClassUID") or CTImageStorage
    reference.ReferencedSOPInstanceUID = frame.header.SOPInstanceUID
    if frame.index is not None:
        reference.ReferencedFrameNumber = frame.index + 1
    reference.PurposeOfReferenceCodeSequence = [_code("121322", "Source image for image processing operation")]
    return reference


def _code(value: str, meaning: str) -> Dataset:
    code = Dataset()
    code.CodeValue, code.CodingSchemeDesignator, code.CodeMeaning = value, "DCM", meaning
    return code
