from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import ctdenoise
from ctdenoise import InputError
from Testing.support.dicom import read_headers, read_hounsfield, validator_errors, write_multi_frame, write_series


def test_output_is_a_new_derived_series_of_the_same_study(tmp_path, series):
    ctdenoise.write(ctdenoise.denoise(series, strength=0.5), tmp_path / "out")
    outputs = read_headers(tmp_path / "out")
    assert len({each.SOPInstanceUID for each in outputs}) == 5
    assert len({each.SeriesInstanceUID for each in outputs}) == 1
    for source, output in zip(read_headers(series), outputs, strict=True):
        for kept in (
            "StudyInstanceUID",
            "FrameOfReferenceUID",
            "PatientName",
            "AccessionNumber",
            "ImagePositionPatient",
        ):
            assert output[kept] == source[kept]
        for new in ("SeriesInstanceUID", "SOPInstanceUID", "SeriesNumber"):
            assert output[new] != source[new]
        assert output.file_meta.MediaStorageSOPInstanceUID == output.SOPInstanceUID
        assert output.ImageType[:2] == ["DERIVED", "SECONDARY"]
        assert output.SourceImageSequence[0].ReferencedSOPInstanceUID == source.SOPInstanceUID
        assert output.SeriesDescription == "CTDenoise default, strength 0.5 (research only)"
        assert ctdenoise.load_model("default").sha256 in output.DerivationDescription


def test_writing_leaves_the_source_headers_in_memory_alone(tmp_path, series):
    scan = ctdenoise.read(series)
    for name in "ab":
        ctdenoise.write(scan, tmp_path / name)
    assert read_headers(tmp_path / "b")[0].SourceImageSequence == read_headers(tmp_path / "a")[0].SourceImageSequence
    assert scan.frames[0].header.SeriesNumber == 4


@pytest.mark.parametrize(
    ("character_set", "text"), [("ISO_IR 100", "Größe"), ("ISO_IR 192", "胸部" * 9), (["", "ISO 2022 IR 87"], "胸部")]
)
def test_text_keeps_its_character_set(tmp_path, chest, character_set, text):
    write_series(
        tmp_path / "in", chest.voxels, SpecificCharacterSet=character_set, PatientName=text, SeriesDescription=text
    )
    header = read_headers(ctdenoise.write(tmp_path / "in", tmp_path / "out"))[0]
    assert (header.PatientName, header.SpecificCharacterSet) == (text, character_set)
    assert text[:2] in header.SeriesDescription


@pytest.mark.parametrize(("slope", "intercept", "signed"), [(1, -3000, 0), (10, -10240, 0), (0.75, 0.5, 1)])
def test_the_whole_range_is_kept_in_steps_of_at_most_one(tmp_path, chest, slope, intercept, signed):
    write_series(tmp_path / "in", chest.voxels, rescales=[(slope, intercept)] * 5, PixelRepresentation=signed)
    scan = ctdenoise.read(tmp_path / "in")
    voxels = scan.voxels.astype(np.float32)
    voxels[:, 60, 60:63] = -3999, 45001, 3
    ctdenoise.write(replace(scan, voxels=voxels), tmp_path / "out")
    assert np.abs(read_hounsfield(tmp_path / "out") - voxels).max() <= 0.5


def test_a_range_that_dicom_cannot_hold_is_refused(tmp_path, chest):
    with pytest.raises(InputError, match="16-bit"):
        ctdenoise.write(replace(chest, voxels=chest.voxels * np.float32(100)), tmp_path / "out")
    assert not any(tmp_path.iterdir())


def test_multi_frame_input_gives_valid_single_frames(tmp_path, chest):
    write_multi_frame(tmp_path / "ct.dcm", chest.voxels)
    out = ctdenoise.write(tmp_path / "ct.dcm", tmp_path / "out")
    assert np.array_equal(read_hounsfield(out), chest.voxels)
    assert [each.SourceImageSequence[0].ReferencedFrameNumber for each in read_headers(out)] == [5, 4, 3, 2, 1]
    assert validator_errors(next(out.iterdir())) == set()


def test_a_volume_gives_valid_dicom(tmp_path, chest):
    assert validator_errors(next(ctdenoise.write(chest, tmp_path / "out").iterdir())) == set()


@pytest.mark.parametrize(
    "name",
    [
        "test/ge/CRLM-1006",
        "test/philips/LIDC-0314",
        "test/siemens/LungFCP-0001",
        "dicom/codecs/BigEndianExplicit.dcm",
        "dicom/codecs/LittleEndianImplicit.dcm",
        "dicom/gantry-tilt",
        "dicom/uneven-spacing",
    ],
)
def test_real_scans_keep_values_and_positions_and_gain_no_error(tmp_path, data, name):
    scan = ctdenoise.read(data / name)
    out = ctdenoise.write(scan, tmp_path / "out")
    assert np.array_equal(read_hounsfield(out), scan.voxels)
    by_itk = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(out)))
    assert np.array_equal(sitk.GetArrayViewFromImage(by_itk), scan.voxels)
    for frame, header in zip(scan.frames, read_headers(out), strict=True):
        assert header.ImagePositionPatient == frame.header.ImagePositionPatient
        assert header.ImageOrientationPatient == frame.header.ImageOrientationPatient
    assert validator_errors(read_headers(out)[0].filename) <= validator_errors(scan.files[0])


def test_formats_refuse_a_geometry_that_they_cannot_hold(tmp_path, data):
    with pytest.raises(InputError, match=r"unevenly spaced.*DICOM"):
        ctdenoise.write(data / "dicom/uneven-spacing", tmp_path / "a.nrrd")
    tilted = ctdenoise.read(data / "dicom/gantry-tilt")
    with pytest.raises(InputError, match=r"tilt.*DICOM"):
        ctdenoise.write(tilted, tmp_path / "a.nii.gz")
    image = sitk.ReadImage(ctdenoise.write(tilted, tmp_path / "a.nrrd"))
    assert image.TransformIndexToPhysicalPoint((0, 0, 5)) == pytest.approx(tilted.frames[5].position)
