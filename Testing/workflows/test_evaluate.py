import csv
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from skimage import metrics

import ctdenoise
from ctdenoise import InputError


def test_a_volumes_scores_are_scikit_images_in_any_axis_order(chest, clean_chest):
    pairs = list(zip(*(each.voxels.clip(-160, 240) + 160.0 for each in (chest, clean_chest)), strict=True))
    psnr = [metrics.peak_signal_noise_ratio(*pair, data_range=400) for pair in pairs]
    ssim = np.mean([metrics.structural_similarity(*pair, data_range=400) for pair in pairs])
    scores = ctdenoise.evaluate(sitk.DICOMOrient(ctdenoise.to_image(chest), "IAR"), clean_chest, window="abdomen")
    expected = np.mean(psnr), np.std(psnr, ddof=1), ssim, np.mean(400 * 10 ** (-np.array(psnr) / 20))
    assert [scores[key] for key in ("psnr", "psnr_sd", "ssim", "rmse")] == pytest.approx(expected, abs=1e-4)


def test_another_grid_is_refused(chest):
    for other in (replace(chest, voxels=chest.voxels[1:]), replace(chest, geometry=chest.geometry.moved((0, 0.5, 0)))):
        with pytest.raises(InputError, match="different grids"):
            ctdenoise.evaluate(other, chest)


def test_scans_and_models_compare_in_one_table(cli, chest, clean_chest, tmp_path):
    noisy, clean = (ctdenoise.write(scan, tmp_path / f"{n}.nrrd") for n, scan in enumerate((chest, clean_chest)))
    options = [
        "--window",
        "-800,1000",
        "--model",
        "default",
        "--csv",
        tmp_path / "s.csv",
        "--s3-map",
        tmp_path / "s3.nrrd",
    ]
    result = cli("evaluate", noisy, clean, "--reference", clean, *options).result
    before, after, same, _ = result["scans"]
    assert (result["window"], result["psnr"], same["psnr"], same["rmse"]) == ([-800, 1000], before["psnr"], None, 0)
    assert after["psnr"] > before["psnr"] + 2
    assert result["reference_s3"] == same["s3"] > 0
    assert len(list(csv.reader((tmp_path / "s.csv").read_text("utf-8-sig").splitlines()))) == 21
    assert 0.3 < sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "s3.nrrd")).max() <= 1
    assert cli("evaluate", noisy, "--window", "240,-160").code == 2
