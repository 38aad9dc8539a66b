"""A model on untouched scans, and against BM3D at a simulated quarter dose."""

import argparse

import numpy as np

import ctdenoise
from ctdenoise.padding import find_padding
from ctdenoise.quality.fidelity import fidelity
from ctdenoise.quality.noise import mean_frequency, noise_sd, radial_frequency, uniform_regions
from ctdenoise.quality.windows import WINDOWS
from Testing.benchmarks.common import DATA, print_table, spread_slices

TEST = ["test/ge/LIDC-0001", "test/ge/CRLM-1006", "test/philips/LIDC-0314", "test/siemens/LungFCP-0001"]
UNTOUCHED = ["train/philips/Lung_Dx-A0001-sharp", *TEST, "phantom/ge-uniform", "phantom/siemens-catphan-uniform"]
VALIDATION = [
    "train/ge/LIDC-0002",
    "train/ge/A056396",
    "train/siemens/Lung_Dx-A0002-soft",
    "train/siemens/Lung_Dx-A0002-sharp",
]


def untouched_row(name, model):
    scan = ctdenoise.read(DATA / name)
    scan = spread_slices(scan, min(12, len(scan.voxels)))
    regions = [(index, *region) for index, image in enumerate(scan.voxels) for region in uniform_regions(image)]
    before, after = (
        np.stack([each.voxels[region] for region in regions]) for each in (scan, ctdenoise.denoise(scan, model=model))
    )
    shifts = after.mean(axis=(1, 2)) - before.mean(axis=(1, 2))
    drop = 100 * (1 - noise_sd(after) / noise_sd(before))
    texture = 100 * mean_frequency(after) / mean_frequency(before)
    return name, noise_sd(before), noise_sd(after), round(drop), shifts.mean(), np.abs(shifts).max(), round(texture)


def true_spectrum(noise, reference):
    """The added noise's power spectrum within the body, ring-averaged, in the form that BM3D takes."""
    body = reference > -950
    power = np.abs(np.fft.fft2(noise * body)) ** 2 / body.mean()
    ring = np.rint(radial_frequency(noise.shape) * 64).astype(int)
    return (np.bincount(ring.ravel(), power.ravel()) / np.bincount(ring.ravel()))[ring]


def bm3d_slice(noisy, reference):
    np.trapz = np.trapezoid  # bm3d still calls it.
    import bm3d

    padding = find_padding(reference)
    spectrum = true_spectrum(noisy - reference.astype(float), reference)
    return np.where(padding, noisy, bm3d.bm3d(np.where(padding, -1000, noisy) / 1000, spectrum / 1000**2) * 1000)


def psnr(images, references, window):
    return float(np.mean([fidelity(*pair, window).psnr for pair in zip(images, references, strict=True)]))


def simulated_row(name, kernel, model, *, slices, dose):
    scan = spread_slices(ctdenoise.read(DATA / name), slices)
    noisy = ctdenoise.simulate(scan, dose=dose, kernel=kernel, seed=1)
    peer = list(map(bm3d_slice, noisy.voxels, scan.voxels))
    results = noisy.voxels, peer, ctdenoise.denoise(noisy, model=model, strength=1).voxels
    return name, kernel, *(psnr(each, scan.voxels, window) for window in WINDOWS.values() for each in results)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    parser.add_argument("--validation", action="store_true", help="use validation patients, to choose between models")
    parser.add_argument("--slices", type=int, default=2, help="for each scan in the comparison with BM3D")
    parser.add_argument("--dose", type=float, default=0.25)
    arguments = parser.parse_args()
    model = ctdenoise.load_model(arguments.model)
    print_table(
        ["Untouched scan", "SD before", "SD after", "Down, %", "Mean shift", "Worst region's", "Mean frequency, %"],
        (untouched_row(name, model) for name in (VALIDATION if arguments.validation else UNTOUCHED)),
    )
    print_table(
        ["Scan", "Kernel", *(f"{who} {window}" for window in WINDOWS.values() for who in ("Input", "BM3D", "Ours"))],
        (
            simulated_row(name, kernel, model, slices=arguments.slices, dose=arguments.dose)
            for name in (VALIDATION if arguments.validation else TEST)
            for kernel in ("soft", "sharp")
            if arguments.slices
        ),
    )


if __name__ == "__main__":
    main()
