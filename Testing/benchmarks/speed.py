"""Denoising, scoring and batches, each beside its peer, with peak memory."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from skimage.metrics import mean_squared_error, peak_signal_noise_ratio, structural_similarity

import ctdenoise
from ctdenoise.quality.sharpness import sharpness
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.workflows.evaluate import evaluate_scan
from Testing.benchmarks.common import DATA, fastest, print_table, run_command
from Testing.benchmarks.plain import PlainRedCnn

CHEST, LUNG = DATA / "test/ge/LIDC-0001", WINDOWS["lung"]


def denoising(chest, folder):
    with torch.no_grad():
        network, image = PlainRedCnn().eval(), torch.rand(1, 1, 512, 512)
        peer = fastest(lambda: network(image))
    yield "RED-CNN's plain forward pass", 1, peer, 1 / peer, "1", ""
    ctdenoise.write(ctdenoise.Scan(np.resize(chest.voxels, (1500, 512, 512)), chest.geometry), folder / "long.nrrd")
    ctdenoise.write(ctdenoise.read(folder / "long.nrrd"), folder / "long")
    for name, source, count, repeats in (
        ("`denoise`, one DICOM file", min(CHEST.iterdir()), 1, 3),
        ("`denoise`, LIDC-0001, DICOM to DICOM", CHEST, len(chest.voxels), 3),
        ("`denoise`, 0.79 GB, DICOM to DICOM", folder / "long", 1500, 1),
    ):
        seconds, peak = min(run_command("denoise", source, "-o", folder / "out", "--overwrite") for _ in range(repeats))
        yield name, count, seconds, count / seconds, f"{peer * count / seconds:.0f}", peak
    seconds, count = fastest(lambda: ctdenoise.denoise(chest)), len(chest.voxels)
    yield (
        "`ctdenoise.denoise`, LIDC-0001 in memory",
        count,
        seconds,
        count / seconds,
        f"{peer * count / seconds:.0f}",
        "",
    )


def scikit_image_scores(scan, reference):
    rows = []
    for pair in zip(scan.voxels, reference.voxels, strict=True):
        first, second = map(LUNG.scale, pair)
        psnr, ssim = (score(second, first, data_range=1) for score in (peak_signal_noise_ratio, structural_similarity))
        rows.append((psnr, ssim, np.sqrt(mean_squared_error(first, second)) * (LUNG.high - LUNG.low)))
    return np.mean(rows, axis=0)


def scoring(chest):
    noisy = replace(
        chest, voxels=chest.voxels + np.random.default_rng(0).integers(-50, 50, chest.voxels.shape, np.int16)
    )

    def ours():
        scores = evaluate_scan(noisy, chest, window=LUNG, with_s3=False)
        return [scores[name] for name in ("psnr", "ssim", "rmse")]

    assert np.allclose(ours(), scikit_image_scores(noisy, chest), atol=1e-3)
    yield "PSNR, SSIM and RMSE of LIDC-0001", fastest(ours)
    yield "The same by a scikit-image loop", fastest(lambda: scikit_image_scores(noisy, chest))
    yield "S3 of one slice", f"{fastest(lambda: sharpness(chest.voxels[60], LUNG)):.3f}"
    yield "`ctdenoise --help`", min(run_command("--help")[0] for _ in range(3))


def batches(folder):
    for count in (3, 30):
        for number in range(count):
            shutil.copytree(DATA / "test/ge/CRLM-1006", folder / f"{count}/{number}", copy_function=shutil.copyfile)
        yield (
            f"`batch`, {count} scans of 16 slices",
            *run_command("batch", folder / str(count), "-o", folder / f"out{count}"),
        )


if __name__ == "__main__":
    scan = ctdenoise.read(CHEST)
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["", "Slices", "Seconds", "Slices a second", "Times the peer", "Peak GB"], denoising(scan, Path(scratch))
        )
        print_table(["", "Seconds"], scoring(scan))
        print_table(["", "Seconds", "Peak GB"], batches(Path(scratch)))
