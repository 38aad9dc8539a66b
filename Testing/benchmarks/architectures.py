"""Every architecture at its published size: a short training, scored on other patients. Takes the cohorts' folder."""

import argparse
import time
from pathlib import Path

import numpy as np
import torch

from ctdenoise import load_model
from ctdenoise.datasets import layout
from ctdenoise.datasets.cohort import read_cohort
from ctdenoise.datasets.settings import PairSettings
from ctdenoise.datasets.stored import open_dataset
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.quality.fidelity import fidelity
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.workflows.pairs.cohort import build_dataset
from ctdenoise.workflows.train import TrainingRequest, train_model
from Testing.benchmarks.common import print_table

# Steps, and patches in each (for each source, where there are branches).
SCHEDULES = {
    "ld-cnn": (1500, 8),
    "dncnn": (400, 8),
    "red-cnn": (200, 8),
    "cnn-vgg": (150, 4),
    "wgan-vgg": (60, 4),
    "wgan-ram": (60, 4),
    "map-nn": (80, 4),
    "minf-mcnn": (120, 2),
    "mdftn": (200, 2),
    "red-cnn-dftm": (200, 2),
    "swift": (1500, 8),
}
CENTRE = np.s_[128:384, 128:384]


def held_out_slices(folder):
    for case in open_dataset(folder / "test"):
        yield case.record.source, *(case.load(name)[1][CENTRE] for name in (layout.NOISY, layout.CLEAN))


def gains(model, folder):
    denoiser, rows = Denoiser(model, torch.device("cpu")), []
    for source, noisy, clean in held_out_slices(folder):
        result = next(denoiser.stream([noisy], source))
        psnr = [fidelity(result, clean, each).psnr - fidelity(noisy, clean, each).psnr for each in WINDOWS.values()]
        rows.append([*psnr, (result - noisy).mean()])
    return np.mean(rows, axis=0).tolist()


def row(name, folder, vgg):
    steps, batch = SCHEDULES[name]
    settings = {
        "architecture": name,
        "steps": steps,
        "batch": batch,
        "patch": 40,
        "precision": "mixed",
        "validations": 5,
    }
    started = time.perf_counter()
    trained = train_model(TrainingRequest([folder / "training"], settings, vgg=vgg), folder / name, overwrite=True)
    seconds, model = round(time.perf_counter() - started), load_model(trained["model"])
    parameters = sum(each.numel() for each in model.network.parameters())
    return f"`{name}`", f"{parameters:,}", f"{steps} x {batch}", seconds, *gains(model, folder)


@torch.no_grad()
def single_scan_loss(name, folder):
    """How much PSNR a scan loses when it passes alone, against the paper's pass with one scan of every source."""
    model = load_model(folder / name / "model.safetensors")
    by_source = {source: pair for source, *pair in held_out_slices(folder)}
    noisy, clean = (np.array([by_source[source][part] for source in model.info.sources], np.float32) for part in (0, 1))
    given = model.to_network(model.within_range(torch.from_numpy(noisy)))[None]
    together, alone = (model.to_hounsfield(model.network.all_sources(given, together=n))[0].numpy() for n in (1, 0))
    return f"`{name}`", *(
        f"{fidelity(first, truth, WINDOWS['lung']).psnr - fidelity(second, truth, WINDOWS['lung']).psnr:.3f}"
        for first, second, truth in zip(together, alone, clean, strict=True)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(SCHEDULES))
    parser.add_argument("--vgg", default="timm/vgg16.tv_in1k")
    arguments = parser.parse_args()
    folder = arguments.folder
    for name in ("training", "test"):
        build_dataset(read_cohort(folder / f"{name}.csv"), folder / name, PairSettings(dose=0.1))
    print_table(
        [
            "Architecture",
            "Parameters",
            "Steps x batch",
            "Seconds",
            *(f"Gain in {each}, dB" for each in WINDOWS.values()),
            "Bias, HU",
        ],
        (row(name, folder, arguments.vgg) for name in arguments.names),
    )
    print_table(
        ["PSNR lost alone, dB", "ge", "philips", "siemens"],
        (single_scan_loss(name, folder) for name in ("mdftn", "red-cnn-dftm") if name in arguments.names),
    )


if __name__ == "__main__":
    main()
