from dataclasses import replace

import numpy as np
import pytest

import ctdenoise
from ctdenoise.quality.noise import mean_frequency, scan_noise
from ctdenoise.simulation.kernel import KERNELS, Kernel
from ctdenoise.simulation.texture import noise_texture
from ctdenoise.simulation.thorax import generate_thorax
from ctdenoise.training.blind_pairs import BlindPairs
from ctdenoise.training.scan_noise import ScanNoise
from ctdenoise.training.targets import Targets, prepare_anatomy
from ctdenoise.training.textures import share_noise

COARSE = Kernel(peak=0.05, rise=1.5)


def with_noise(scan, kernel, seed):
    return replace(
        scan,
        voxels=scan.voxels
        + 50 * (scan.voxels > -2000) * noise_texture(scan.voxels.shape, kernel, np.random.default_rng(seed)),
    )


@pytest.mark.parametrize("kernel", ["soft", "sharp"])
def test_the_measured_noise_has_the_scans_level_spectrum_and_overlap(kernel):
    rng = np.random.default_rng(0)
    true = share_noise(20 * noise_texture((3, 192, 192), KERNELS[kernel], rng), 0.6)
    noise = ScanNoise([prepare_anatomy(true[:2], np.array([1.0, 0.0]), None)])
    drawn = np.array([noise.draw(true[:, :64, :64], rng)[0] for _ in range(30)])
    assert noise.levels_hu == pytest.approx([20], rel=0.1)
    assert mean_frequency(drawn[:, 0]) == pytest.approx(mean_frequency(true[:, :64, :64]), rel=0.07)
    assert np.corrcoef(drawn[:, 0].ravel(), drawn[:, 1].ravel())[0, 1] == pytest.approx(0.6, abs=0.08)


def test_a_slice_alone_shares_no_noise_and_is_its_own_neighbour():
    rng = np.random.default_rng(0)
    anatomy = [prepare_anatomy(20 * noise_texture((1, 192, 192), KERNELS["soft"], rng), np.zeros(1), None)]
    noisy, _ = BlindPairs(Targets(anatomy), noise := ScanNoise(anatomy)).draw(40, 32, rng)
    assert np.mean((noisy == noisy[:, :1]).all(axis=(1, 2, 3))) > 0.75  # The rest are generated shapes.
    drawn = np.array([noise.draw(each, rng)[0] for each in noisy])
    assert np.corrcoef(drawn[:, 0].ravel(), drawn[:, 1].ravel())[0, 1] < 0.15


def test_a_scan_alone_teaches_a_noise_that_the_bundled_model_has_not_met(cli, tmp_path):
    clean = generate_thorax(size=384, slices=3)
    path = ctdenoise.write(with_noise(clean, COARSE, 0), tmp_path / "private name.nrrd")
    result = cli("train", path, "--self-supervised", "-o", tmp_path / "run", "--steps", 120, "--patch", 48).result
    other = with_noise(clean, COARSE, 1)
    before, after = (
        np.std(ctdenoise.denoise(other, model=m).voxels - clean.voxels) for m in ("default", result["model"])
    )
    assert after < 0.95 * before
    tested_on = ctdenoise.load_model(result["model"]).info.tested_on
    assert tested_on["noise_hu"] == pytest.approx([scan_noise(ctdenoise.read(path).planes())] * 2, abs=0.1)
    assert b"private" not in (tmp_path / "run/model.safetensors").read_bytes()


def test_scans_that_cannot_teach_are_refused(cli, chest, tmp_path):
    scans = {"nothing to adapt to": generate_thorax(size=256, slices=1), "already denoised": ctdenoise.denoise(chest)}
    for number, (cause, scan) in enumerate(scans.items()):
        path = ctdenoise.write(scan, tmp_path / f"{number}.nrrd")
        assert cause in cli("train", path, "--self-supervised", "-o", tmp_path / "run").err
    assert not (tmp_path / "run").exists()
