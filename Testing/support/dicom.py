"""DICOM series for tests, built without the product's writer."""

import shutil
import subprocess

import numpy as np
import pydicom
import pytest
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, EnhancedCTImageStorage, ExplicitVRLittleEndian, generate_uid


def ct_header(**attributes):
    header = Dataset()
    header.file_meta = FileMetaDataset()
    header.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    defaults = {
        "SOPClassUID": CTImageStorage,
        "SOPInstanceUID": generate_uid(),
        "Modality": "CT",
        "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
        "PatientName": "Phantom^Thorax",
        "PatientID": "P-77",
        "AccessionNumber": "A-1",
        "StudyDate": "20200102",
        "StudyInstanceUID": "1.2.3",
        "SeriesInstanceUID": "1.2.3.4",
        "FrameOfReferenceUID": "1.2.3.9",
        "SeriesNumber": 4,
        "PatientPosition": "HFS",
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 1,
    }
    for keyword, value in (defaults | attributes).items():
        setattr(header, keyword, value)
    return header


def write_series(folder, voxels, *, positions=None, rescales=None, numbers=None, name="{:03}.dcm", **attributes):
    folder.mkdir(parents=True, exist_ok=True)
    attributes = {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "PixelSpacing": [0.8, 0.7], **attributes}
    paths = []
    for index, image in enumerate(voxels):
        header = ct_header(**attributes)
        header.InstanceNumber = numbers[index] if numbers else index + 1
        header.ImagePositionPatient = list(positions[index]) if positions else [-10, -20, 2.5 * index]
        header.RescaleSlope, header.RescaleIntercept = rescales[index] if rescales else (1, -1024)
        header.Rows, header.Columns = image.shape
        stored = np.rint((image - float(header.RescaleIntercept)) / float(header.RescaleSlope))
        header.PixelData = stored.astype("<i2" if header.PixelRepresentation else "<u2").tobytes()
        paths.append(folder / name.format(index))
        header.save_as(paths[-1], enforce_file_format=True)
    return paths


def _groups(**groups):
    item = Dataset()
    for group, attributes in groups.items():
        inner = Dataset()
        inner.update(attributes)
        setattr(item, group, [inner])
    return item


def write_multi_frame(path, voxels):
    """Frames run against the normal, and each has its own intercept."""
    header = ct_header(SOPClassUID=EnhancedCTImageStorage, NumberOfFrames=len(voxels), InstanceNumber=1)
    header.Rows, header.Columns = voxels.shape[1:]
    header.SharedFunctionalGroupsSequence = [
        _groups(
            PixelMeasuresSequence={"PixelSpacing": [0.8, 0.7], "SliceThickness": 2},
            PlaneOrientationSequence={"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]},
            FrameAnatomySequence={"FrameLaterality": "U"},
        )
    ]
    order = range(len(voxels))[::-1]
    header.PerFrameFunctionalGroupsSequence = [
        _groups(
            PlanePositionSequence={"ImagePositionPatient": [0, 0, 2 * index]},
            PixelValueTransformationSequence={"RescaleSlope": 1, "RescaleIntercept": -index, "RescaleType": "HU"},
        )
        for index in order
    ]
    header.PixelData = np.stack([voxels[index] + index for index in order]).astype("<i2").tobytes()
    header.save_as(path, enforce_file_format=True)


def read_headers(folder):
    return sorted(map(pydicom.dcmread, folder.glob("*.dcm")), key=lambda each: float(each.ImagePositionPatient[2]))


def read_hounsfield(folder):
    return np.stack(
        [each.pixel_array * float(each.RescaleSlope) + float(each.RescaleIntercept) for each in read_headers(folder)]
    )


def validator_errors(path):
    if not shutil.which("dciodvfy"):
        pytest.skip("dciodvfy (dicom3tools) is not installed")
    report = subprocess.run(["dciodvfy", path], capture_output=True, text=True, errors="replace").stderr
    return {line for line in report.splitlines() if line.startswith("Error")}
