"""Each check against a denoiser whose effect is known."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.special import ndtr

import ctdenoise
from ctdenoise.quality.lesions import Lesion, with_lesions
from ctdenoise.quality.tissues import Tissue
from ctdenoise.quality.transfer import Curve, detectability
from ctdenoise.simulation.thorax import generate_thorax, low_dose_thorax
from ctdenoise.workflows.qa import checks

PIXEL = 0.5


def phantom(noise, slices=4):
    """Water, with a rod whose edge is blurred by one pixel, under white noise."""
    rows, columns = np.indices((256, 256))
    rod = 900 * ndtr(14 - np.hypot(rows - 60.3, columns - 70.6))
    return (rod + np.random.default_rng(0).normal(0, noise, (slices, 256, 256))).astype(np.float32)


def checks_of(images, denoise, pixel_mm):
    return checks.Checks(images[:, None], np.zeros((len(images), 1)), lambda slabs: denoise(slabs[:, 0]), pixel_mm)


def blur(sigma):
    return lambda images: gaussian_filter(images, (0, sigma, sigma))


def test_bias_by_tissue():
    chest = low_dose_thorax(generate_thorax(slices=2), noise_hu=20)
    rows = checks_of(chest.voxels, lambda images: images * 1.01, chest.pixel_mm).bias()
    assert {row["tissue"]: round(row["bias_hu"]) for row in rows[:4]} == {
        "air": -10,
        "lung": -8,
        "fat": -1,
        "soft tissue": 1,
    }


def test_white_noise_has_a_flat_spectrum_whose_integral_is_its_variance():
    before, after = checks_of(phantom(20), lambda images: images / 2, PIXEL).noise.values()
    assert before["spectrum"].value[2:] == pytest.approx(400 * PIXEL**2, rel=0.15)
    assert (before["sd_hu"], after["sd_hu"]) == pytest.approx((20, 10), rel=0.02)
    assert before["mean_frequency"] == pytest.approx(0.26 / PIXEL, rel=0.05)


def test_a_gaussian_edge_has_its_known_transfer_function():
    rod, disc, _ = checks_of(phantom(2), blur(1), PIXEL).transfer()
    half = np.sqrt(np.log(2) / 2) / np.pi / PIXEL
    assert (rod["insert"], rod["contrast_hu"]) == ("rod", pytest.approx(900, abs=2))
    assert (rod["ttf50_before"], rod["ttf50_after"]) == pytest.approx((half, half / np.sqrt(2)), rel=0.03)
    assert disc["ttf50_after"] == pytest.approx(half / np.hypot(0.6, 1), rel=0.03)


def test_detectability_in_white_noise_is_the_signals_norm_over_the_sd():
    frequency = np.linspace(0.001, 20, 50)
    flat, power = Curve(frequency, np.ones(50)), Curve(frequency, np.full(50, 400 * PIXEL**2))
    expected = 15 * np.sqrt(np.pi * 25) / PIXEL / 20
    assert detectability(flat, power, diameter_mm=10, contrast_hu=15) == pytest.approx(expected, rel=0.01)
    rows, formula = checks_of(phantom(20, 8), lambda images: images, PIXEL).lesions()
    signal = Lesion(10, 15).image(PIXEL)
    assert formula["after"] == pytest.approx(expected, rel=0.1)
    assert rows[-1]["detectability_after"] == pytest.approx(np.linalg.norm(signal - signal.mean()) / 20, rel=0.2)


def test_lesions_keep_what_a_linear_filter_leaves():
    for row in checks_of(phantom(20), lambda images: 0.35 * images, PIXEL).lesions()[0]:
        assert (row["contrast_kept"], row["volume_kept"]) == pytest.approx((0.35, 0), abs=1e-3)
        assert row["detectability_after"] == pytest.approx(row["detectability_before"], rel=1e-3)
    assert {
        round(row["volume_kept"], 3) for row in checks_of(phantom(20), lambda images: images, PIXEL).lesions()[0]
    } == {1}


def test_a_filter_across_slices_loses_the_spheres_that_do_not_reach_them():
    slabs, offsets = phantom(5, 12).reshape(4, 3, 256, 256), np.tile([0, 2, 2], (4, 1))
    averaged = checks.Checks(slabs, offsets, lambda slabs: slabs.mean(axis=1), PIXEL)
    small, large = (averaged.response(Lesion(size, 500), Tissue.SOFT_TISSUE).contrast_kept for size in (2.5, 20))
    assert (small, large) == pytest.approx((1 / 3, 1), abs=0.02)


def test_invented_blobs_are_counted():
    def inventive(images):
        sites = [(40, 40), (100, 200), (200, 99)]
        return np.array([with_lesions(image, Lesion(5, 200), sites, pixel_mm=PIXEL) for image in images])

    assert checks_of(phantom(10), blur(1), PIXEL).blobs()["after"] == 0
    blobs = checks_of(phantom(10), inventive, PIXEL).blobs()
    assert (blobs["before"], blobs["invented"]) == (0, 12)


def test_the_report_on_a_real_phantom_names_the_model_and_no_patient(cli, data, tmp_path):
    result = cli("qa", data / "phantom/siemens-catphan-inserts", "-o", tmp_path / "qa").result
    rods = [row for row in result["transfer"] if row["insert"] == "rod"]
    assert len(rods) >= 4
    assert all(row["ttf50_after"] > 0.95 * row["ttf50_before"] for row in rods)
    page = (tmp_path / "qa/report.html").read_text("utf-8")
    assert result["weights_sha256"] in page and "catphan" not in page


def test_given_regions_are_used_and_one_outside_is_refused(cli, tmp_path):
    scan = ctdenoise.Scan(phantom(20, 1), ctdenoise.Geometry.from_parts(spacing=(PIXEL, PIXEL, 1)))
    path = ctdenoise.write(scan, tmp_path / "phantom.nrrd")
    result = cli(
        "qa", path, "--assume-hu", "-o", tmp_path / "a", "--uniform", "90,90,0", "--insert", "36,30,0,13"
    ).result
    assert (result["noise"]["before"]["regions"], result["transfer"][0]["contrast_hu"]) == (
        "1 of 48 x 48",
        pytest.approx(900, abs=8),
    )
    assert "outside" in cli("qa", path, "--assume-hu", "-o", tmp_path / "b", "--uniform", "-5,0,0").err
