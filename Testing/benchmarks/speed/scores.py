"""PSNR, SSIM and RMSE beside a scikit-image loop, and S3."""

import numpy as np
from skimage.metrics import mean_squared_error, peak_signal_noise_ratio, structural_similarity

import ctdenoise
from ctdenoise.quality.sharpness import sharpness
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.workflows.evaluate import evaluate_scan
from Testing.benchmarks.common import fastest, print_table, run_command
from Testing.benchmarks.speed.inputs import CHEST, SMALL, with_white_noise

LUNG = WINDOWS["lung"]


def scikit_image_scores(scan, reference):
    rows = []
    for pair in zip(scan.voxels, reference.voxels, strict=True):
        first, second = map(LUNG.scale, pair)
        psnr, ssim = (score(second, first, data_range=1) for score in (peak_signal_noise_ratio, structural_similarity))
        rows.append((psnr, ssim, np.sqrt(mean_squared_error(first, second)) * (LUNG.high - LUNG.low)))
    return np.mean(rows, axis=0)


def row(path, folder):
    noisy = with_white_noise(scan := ctdenoise.read(path))

    def ours():
        scores = evaluate_scan(noisy, scan, window=LUNG, with_s3=False)
        return [scores[name] for name in ("psnr", "ssim", "rmse")]

    assert np.allclose(ours(), scikit_image_scores(noisy, scan), atol=1e-3)
    own, peer = fastest(ours), fastest(lambda: scikit_image_scores(noisy, scan))
    command = run_command("evaluate", ctdenoise.write(noisy, folder / "a.nrrd", overwrite=True), "--reference", path)
    return (
        len(scan.voxels),
        own,
        f"{peer / own:.1f}",
        f"{fastest(lambda: sharpness(scan.voxels[8], LUNG)):.3f}",
        *command,
    )


def report(folder):
    header = ["Slices", "PSNR, SSIM and RMSE, seconds", "Times the peer", "S3 of a slice", "`evaluate`", "Peak GB"]
    print_table(header, (row(path, folder) for path in (SMALL, CHEST)))
