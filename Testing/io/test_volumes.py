import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import ctdenoise
from ctdenoise import Geometry, InputError, Scan
from ctdenoise.io.formats import VOLUME_ENDINGS


@given(seed=st.integers(0, 10**6), ending=st.sampled_from([*VOLUME_ENDINGS, ".NRRD", ""]), whole=st.booleans())
def test_every_voxel_keeps_its_value_and_place(tmp_path_factory, seed, ending, whole):
    rng = np.random.default_rng(seed)
    direction = Rotation.random(random_state=seed).as_matrix() * rng.choice([-1, 1], 3)
    geometry = Geometry.from_parts(
        spacing=rng.uniform(0.3, 5, 3), origin=rng.uniform(-900, 900, 3), direction=direction
    )
    shape = rng.integers(2, 7, 3)
    voxels = (rng.permutation(shape.prod()).reshape(shape) * 7 - 1000).astype(np.int16 if whole else np.float32)
    path = ctdenoise.write(Scan(voxels, geometry), tmp_path_factory.mktemp("スキャン é") / f"Größe{ending}")
    back = ctdenoise.read(path, assume_hu=True)
    indices = np.indices(back.voxels.shape).reshape(3, -1)
    original = geometry.to_indices(back.geometry.to_points(indices[::-1].T))
    assert np.abs(original - original.round()).max() < 2e-3
    assert np.array_equal(voxels[tuple(original.round().astype(int).T[::-1])], back.voxels.ravel())


@pytest.mark.parametrize("ending", [".nii", ".nii.gz", ".nrrd", ".mha"])
def test_a_truncated_file_is_refused(tmp_path, chest, ending):
    path = ctdenoise.write(chest, tmp_path / f"scan{ending}")
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(InputError, match="truncated"):
        ctdenoise.read(path)


def test_a_header_past_the_size_limit_is_refused(tmp_path):
    path = tmp_path / "huge.nrrd"
    path.write_text("NRRD0004\ntype: short\ndimension: 3\nsizes: 9000 9000 9000\nendian: little\nencoding: raw\n\n")
    with pytest.raises(InputError, match="size limit"):
        ctdenoise.read(path)


def test_a_time_series_and_a_picture_are_refused(tmp_path, chest):
    sitk.WriteImage(sitk.JoinSeries([ctdenoise.to_image(chest)] * 2), tmp_path / "phases.nii")
    with pytest.raises(InputError, match="4 dimensions"):
        ctdenoise.read(tmp_path / "phases.nii")
    sitk.WriteImage(sitk.Image(64, 64, sitk.sitkUInt8), tmp_path / "slice.png")
    with pytest.raises(InputError, match="no CT image"):
        ctdenoise.read(tmp_path / "slice.png")


def test_a_detached_header_cannot_overwrite_the_inputs_data(tmp_path, chest):
    scan = ctdenoise.read(ctdenoise.write(chest, tmp_path / "scan.mhd"))
    with pytest.raises(InputError, match="never overwritten"):
        ctdenoise.write(scan, tmp_path / "scan.nhdr", overwrite=True)
