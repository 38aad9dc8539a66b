import shutil

import numpy as np
import pydicom
import pytest

import ctdenoise
from ctdenoise import InputError
from Testing.support.dicom import write_multi_frame, write_series


def test_slices_are_ordered_by_position_not_by_name_or_number(tmp_path, chest):
    order = [3, 0, 4, 1, 2]
    write_series(tmp_path, chest.voxels[order], positions=[(-10, -20, 2.5 * z) for z in order], name="IM{}")
    scan = ctdenoise.read(tmp_path)
    assert np.array_equal(scan.voxels, chest.voxels)
    assert scan.geometry.to_points([10, 100, 2]) == pytest.approx([-3, 60, 5])


def test_each_slice_has_its_own_rescale(tmp_path, chest):
    write_series(tmp_path, chest.voxels, rescales=[(1, 0), (0.5, -1024), (1, 300), (0.25, 0), (-1, 0)])
    assert np.array_equal(ctdenoise.read(tmp_path).voxels, chest.voxels)


def test_stray_files_and_exact_duplicates_are_ignored(series, chest):
    (series / "notes.txt").write_text("x" * 500)
    (series / "readme.dcm").write_text("not DICOM")
    (series / "._001.dcm").write_bytes(b"\0\5\x16\7")
    (series / "lock").touch()
    shutil.copytree(series, series.with_name("copy"))
    shutil.move(series.with_name("copy"), series)
    assert np.array_equal(ctdenoise.read(series).voxels, chest.voxels)


def test_a_file_is_read_alone(series, chest):
    assert np.array_equal(ctdenoise.read(series / "002.dcm").voxels, chest.voxels[2:3])


def test_a_file_without_a_preamble_is_a_slice(series, chest):
    dataset = pydicom.dcmread(series / "004.dcm")
    dataset.preamble, dataset.file_meta = None, pydicom.FileMetaDataset()
    dataset.save_as(series / "004.dcm", implicit_vr=True)
    assert np.array_equal(ctdenoise.read(series).voxels, chest.voxels)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("syntax", [None, pydicom.uid.JPEGLSLossless, pydicom.uid.RLELossless])
def test_a_last_slice_cut_anywhere_is_named(series, syntax):
    last = series / "004.dcm"
    if syntax:
        dataset = pydicom.dcmread(last)
        dataset.compress(syntax)
        dataset.save_as(last)
    whole = last.read_bytes()
    for length in [*range(0, 900, 11), len(whole) // 2, len(whole) - 20]:
        last.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"004\.dcm"):
            ctdenoise.read(series)


@pytest.mark.parametrize("lost", [["001"], ["003"], ["001", "002"]])
def test_a_missing_slice_is_an_error_unless_allowed(series, lost):
    for name in lost:
        (series / f"{name}.dcm").unlink()
    with pytest.raises(InputError, match=r"missing between .*--allow-gaps"):
        ctdenoise.read(series)
    scan = ctdenoise.read(series, allow_gaps=True)
    assert (len(scan.voxels), scan.geometry.uneven) == (5 - len(lost), True)


def test_a_jump_in_numbers_or_in_position_alone_is_no_gap(tmp_path, chest):
    write_series(tmp_path / "a", chest.voxels, numbers=[1, 2, 3, 10, 11])
    write_series(tmp_path / "b", chest.voxels, positions=[(0, 0, z) for z in (0, 1, 2, 7, 12)])
    assert [ctdenoise.read(tmp_path / name).geometry.uneven for name in "ab"] == [False, True]


@pytest.mark.parametrize(
    ("tags", "shift"),
    [("AcquisitionNumber", 0), ("AcquisitionNumber", 1.1), ("TemporalPositionIdentifier", 0), ("EchoNumbers", 0)],
)
def test_phases_of_one_series_are_told_apart(tmp_path, chest, tags, shift):
    for phase in (1, 2):
        write_series(
            tmp_path,
            chest.voxels + phase,
            positions=[(0, 0, 2.5 * z + shift * phase) for z in range(5)],
            numbers=range(5 * phase, 5 * phase + 5),
            name=f"{phase}-{{}}.dcm",
            **{tags: phase},
        )
    with pytest.raises(InputError, match=r"(?s)--series.*4:1.*4:2"):
        ctdenoise.read(tmp_path, series=4)
    assert np.array_equal(ctdenoise.read(tmp_path, series="4:2").voxels, chest.voxels + 2)


def test_multi_frame_ct_uses_each_frames_position_and_rescale(tmp_path, chest):
    write_multi_frame(tmp_path / "ct.dcm", chest.voxels)
    scan = ctdenoise.read(tmp_path / "ct.dcm")
    assert np.array_equal(scan.voxels, chest.voxels)
    assert scan.geometry.spacing == pytest.approx([0.7, 0.8, 2])


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"Modality": "MR"}, "modality is MR"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]}, "localizer"),
        ({"RescaleType": "MGML"}, "MGML"),
        ({"PixelSpacing": None}, "PixelSpacing"),
    ],
)
def test_what_is_not_ct_is_refused_with_the_cause(tmp_path, chest, attributes, cause):
    write_series(tmp_path, chest.voxels, **attributes)
    with pytest.raises(InputError, match=cause):
        ctdenoise.read(tmp_path)


@pytest.mark.parametrize("claim", [{"Rows": 60000}, {"NumberOfFrames": 10**9}])
def test_a_header_past_the_size_limit_is_refused(series, claim):
    dataset = pydicom.dcmread(series / "000.dcm")
    dataset.update(claim)
    dataset.save_as(series / "000.dcm")
    with pytest.raises(InputError, match="size limit"):
        ctdenoise.read(series / "000.dcm")


def test_all_seven_codecs_decode(data):
    images = {path.stem: ctdenoise.read(path).voxels for path in (data / "dicom/codecs").iterdir()}
    lossy, plain = images.pop("JPEGProcess6_8"), images["LittleEndianImplicit"]
    assert (plain.min(), plain.max(), len(images)) == (-3024, 1378, 6)
    assert all(np.array_equal(image, plain) for image in images.values())
    assert np.abs(lossy - plain).mean() < 5


def test_a_mixed_folder_lists_its_scans_and_not_its_localizer(data):
    folder = data / "dicom/mixed-folder"
    with pytest.raises(InputError, match="holds 3 CT series"):
        ctdenoise.read(folder)
    with pytest.raises(InputError, match="localizer"):
        ctdenoise.read(folder, series=1)
    scans = [ctdenoise.read(folder, series=number) for number in (2, 3, 4)]
    assert [len(scan.voxels) for scan in scans] == [3, 3, 6]
    assert scans[0].voxels.min() == -1270


def test_a_perfusion_map_is_refused_as_one(data):
    with pytest.raises(InputError, match="perfusion map"):
        ctdenoise.read(data / "dicom/enhanced")
