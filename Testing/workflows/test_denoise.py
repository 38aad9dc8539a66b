import multiprocessing
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

import ctdenoise
from ctdenoise import InputError
from ctdenoise.io.scans import write_planes
from ctdenoise.quality.noise import noise_sd, uniform_regions
from ctdenoise.simulation.thorax import PADDING_HU, generate_thorax, low_dose_thorax


def test_the_result_is_nearer_the_truth():
    clean_chest = generate_thorax(slices=1)
    chest = low_dose_thorax(clean_chest)
    errors = [np.std(scan.voxels - clean_chest.voxels) for scan in (chest, ctdenoise.denoise(chest))]
    assert errors[1] < 0.45 * errors[0]


def test_strength_blends_linearly(chest):
    scan = replace(chest, voxels=chest.voxels.astype(np.float32))
    none, some, full = (ctdenoise.denoise(scan, strength=strength).voxels for strength in (0, 0.3, 1))
    assert np.array_equal(none, scan.voxels)
    assert np.allclose(some, none + 0.3 * (full - none), atol=0.01)


@pytest.mark.parametrize("strength", [-0.1, 1.5, float("nan")])
def test_a_strength_outside_its_range_is_refused(chest, strength):
    with pytest.raises(InputError, match="between 0 and 1"):
        ctdenoise.denoise(chest, strength=strength)


def test_padding_stays_and_does_not_bleed(chest):
    radius = np.hypot(*np.indices((128, 128)) - 63.5)
    water = np.random.default_rng(0).normal(0, 20, (1, 128, 128))
    results = []
    for value in (-3024, -1024):
        scan = replace(chest, voxels=np.where(radius > 64, value, water).astype(np.float32), assume_hu=True)
        results.append(ctdenoise.denoise(scan).voxels[0])
        assert (results[-1][radius > 64] == value).all()
    assert np.array_equal(results[0][radius <= 64], results[1][radius <= 64])
    assert abs(results[0][(radius > 62) & (radius <= 64)].mean()) < 2


@pytest.mark.parametrize("value", [3071, 32767])
def test_metal_survives(chest, value):
    voxels = chest.voxels.copy()
    voxels[:, 50:60, 60:70] = value
    result = ctdenoise.denoise(replace(chest, voxels=voxels)).voxels
    assert result[:, 52:58, 62:68] == pytest.approx(value, rel=0.02)


@pytest.mark.parametrize("orientation", ["RAS", "SLP", "PIR", "ALI"])
def test_the_axis_order_of_the_file_changes_nothing(chest, orientation):
    image = ctdenoise.to_image(chest)
    turned = ctdenoise.denoise(sitk.DICOMOrient(image, orientation))
    assert np.array_equal(sitk.GetArrayFromImage(sitk.DICOMOrient(turned, "LPS")), ctdenoise.denoise(chest).voxels)


def test_a_slice_with_only_distant_neighbours_gives_the_same_as_alone(chest):
    image = ctdenoise.to_image(chest)
    image.SetSpacing((*image.GetSpacing()[:2], 20))
    alone, together = (sitk.GetArrayFromImage(ctdenoise.denoise(each)) for each in (image[:, :, 2], image))
    assert np.abs(alone - together[2]).max() <= 1


def test_neighbours_lower_the_error():
    clean = generate_thorax(size=256, slices=1)
    clean = ctdenoise.Scan(clean.voxels.repeat(3, axis=0), ctdenoise.Geometry.from_parts(spacing=(1.4, 1.4, 1.5)))
    noisy = low_dose_thorax(clean, noise_hu=100)
    together, alone = (ctdenoise.denoise(replace(noisy, voxels=noisy.voxels[at]), strength=1) for at in (np.s_[:], [1]))
    assert np.std(together.voxels[1] - clean.voxels[1]) < 0.93 * np.std(alone.voxels[0] - clean.voxels[1])


@pytest.mark.parametrize("contrast", [200, 3000])
def test_what_lies_in_one_slice_stays_there(contrast):
    lung = np.random.default_rng(0).normal(-850, 30, (3, 96, 96)).astype(np.float32)
    spot, geometry = np.zeros_like(lung), ctdenoise.Geometry.from_parts(spacing=(0.7, 0.7, 1))
    spot[1][disc := np.hypot(*np.indices((96, 96)) - 48) < 4] = contrast
    without, with_spot = (
        ctdenoise.denoise(ctdenoise.Scan(each, geometry), assume_hu=True) for each in (lung, lung + spot)
    )
    seen = (with_spot.voxels - without.voxels)[:, disc].mean(axis=1) / contrast
    assert seen == pytest.approx([0, 1, 0], abs=0.06)


def test_a_slice_that_outgrows_the_series_encoding_is_written_whole(chest, tmp_path):
    planes = chest.voxels.astype(np.float32)
    planes[1, 60, 60] = 40_000
    write_planes(chest, planes, tmp_path / "out")
    assert np.array_equal(ctdenoise.read(tmp_path / "out").voxels, planes)


@pytest.mark.parametrize("shape", [(2, 3), (7, 5), (33, 101)])
def test_any_size_works(chest, shape):
    crop = replace(chest, voxels=chest.voxels[:, 60 : 60 + shape[0], 20 : 20 + shape[1]], assume_hu=True)
    assert ctdenoise.denoise(crop).voxels.mean() == pytest.approx(crop.voxels.mean(), abs=8)


@pytest.mark.parametrize("name", ["out", "out.nii.gz", "out.nrrd", "out.mha"])
def test_our_own_output_is_not_denoised_twice(tmp_path, chest, name):
    path = ctdenoise.write(ctdenoise.denoise(chest), tmp_path / name)
    with pytest.raises(InputError, match=f"already denoised.*{ctdenoise.load_model('default').sha256[:16]}"):
        ctdenoise.denoise(path)


def test_a_spawned_worker_gives_the_same(series):
    scan = ctdenoise.read(series)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        result = pool.apply(ctdenoise.denoise, [scan])
    assert np.array_equal(result.voxels, ctdenoise.denoise(scan).voxels)
    assert (result.voxels[:, 0, 0] == PADDING_HU).all()


@pytest.mark.parametrize("name", ["train/philips/Lung_Dx-A0001-sharp", "test/philips/LIDC-0314", "phantom/ge-uniform"])
def test_real_noise_falls_and_mean_hu_stays(data, name):
    scan = ctdenoise.read(data / name / "0010.dcm")
    regions = uniform_regions(scan.voxels[0])
    before, after = (np.stack([each.voxels[0][at] for at in regions]) for each in (scan, ctdenoise.denoise(scan)))
    assert noise_sd(after) < 0.55 * noise_sd(before)
    assert after.mean() == pytest.approx(before.mean(), abs=2)
