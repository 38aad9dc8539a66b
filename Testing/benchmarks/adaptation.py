"""`train --self-supervised` on simulated noise that the bundled model never met, scored on another patient."""

import argparse
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import ctdenoise
from ctdenoise.padding import find_padding
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.simulation.kernel import Kernel
from ctdenoise.simulation.texture import noise_texture
from ctdenoise.workflows.denoise import prepare_denoiser
from ctdenoise.workflows.qa.slabs import denoise_slabs
from Testing.benchmarks.common import print_table
from Testing.benchmarks.quality import NODULES, checks_of, psnr, read

NOISES = {"coarse": (Kernel(peak=0.05, rise=1.5), 35), "one narrow band": (Kernel(peak=0.1, rise=12), 50)}
ADAPTED_ON = "train/ge/HCC_006"


def with_noise(voxels, name, seed):
    (kernel, sd), padding = NOISES[name], np.array(list(map(find_padding, voxels.reshape(-1, *voxels.shape[-2:]))))
    return voxels + sd * noise_texture(voxels.shape, kernel, np.random.default_rng(seed)) * ~padding.reshape(
        voxels.shape
    )


def rows(name, scored_on, folder, **recipe):
    scan = read(ADAPTED_ON)
    path = ctdenoise.write(replace(scan, voxels=with_noise(scan.voxels, name, 0)), folder / f"{name}.nrrd")
    started = time.perf_counter()
    adapted = ctdenoise.train(path, folder / name, self_supervised=True, **recipe)["model"]
    seconds = round(time.perf_counter() - started)
    for label, model in (("`default`", recipe.get("start", "default")), (f"adapted in {seconds} s", adapted)):
        denoiser = prepare_denoiser(model, "auto")
        normal = checks_of(
            scored_on, partial(denoise_slabs, denoiser, strength=denoiser.model.info.default_strength), 8
        )
        noisy = replace(normal, slabs=with_noise(normal.slabs, name, 1))
        before, after = (psnr(each, normal.images, WINDOWS["lung"]) for each in (noisy.images, noisy.denoised))
        nodules = (
            f"{each.contrast_kept:.0%}, d' {each.detectability_before:.1f} to {each.detectability_after:.1f}"
            for each in map(noisy.response, NODULES)
        )
        yield name, label, before, after, *nodules


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--validation", action="store_true", help="score on a validation patient")
    patient = "train/ge/LIDC-0002" if parser.parse_args().validation else "test/ge/LIDC-0001"
    with tempfile.TemporaryDirectory() as scratch:
        header = ["Noise", "Model", f"PSNR in {WINDOWS['lung']}: input", "Denoised", *map(str, NODULES)]
        print_table(header, (row for name in NOISES for row in rows(name, patient, Path(scratch))))
