"""The model card's figures: real noise, PSNR beside BM3D, mean HU, lesions, edges and blobs."""

import argparse
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy import ndimage

import ctdenoise
from ctdenoise.neighbours import find_neighbours
from ctdenoise.padding import find_padding
from ctdenoise.quality.fidelity import fidelity
from ctdenoise.quality.lesion_response import find_blobs
from ctdenoise.quality.lesions import Lesion
from ctdenoise.quality.noise import mean_frequency, noise_sd, radial_frequency, uniform_patches
from ctdenoise.quality.tissues import Tissue
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.spreading import spread_out
from ctdenoise.workflows.denoise import prepare_denoiser
from ctdenoise.workflows.qa.checks import LOW_CONTRAST_TASK, Checks
from ctdenoise.workflows.qa.slabs import denoise_slabs, take_slabs, with_noise
from Testing.benchmarks.common import DATA, print_table

TEST = ["test/ge/LIDC-0001", "test/ge/CRLM-1006", "test/philips/LIDC-0314", "test/siemens/LungFCP-0001"]
PHANTOMS = ["phantom/ge-uniform", "phantom/siemens-catphan-uniform"]
VALIDATION = [
    "train/ge/LIDC-0002",
    "train/ge/A056396",
    "train/siemens/Lung_Dx-A0002-soft",
    "train/siemens/Lung_Dx-A0002-sharp",
]
NODULES = (Lesion(2.5, 550), Lesion(5, 200))


@cache
def read(name):
    return ctdenoise.read(DATA / name)


@cache
def slabs_of(name, count, dose=1, kernel="auto"):
    """Of evenly spread slices. Each slice gets its own simulated noise."""
    scan = read(name)
    chosen = spread_out(range(len(scan.voxels)), count)
    slabs, offsets = take_slabs(scan, chosen)
    if dose == 1:
        return slabs, offsets
    needed, places = np.unique(find_neighbours(scan.plane_positions())[chosen], return_inverse=True)
    part = replace(scan, voxels=scan.voxels[needed], frames=tuple(scan.frames[index] for index in needed))
    noisy = ctdenoise.simulate(part, dose=dose, kernel=kernel, seed=1).planes()
    return noisy[places.reshape(-1, 3)].astype(np.float32), offsets


def checks_of(name, denoise, count, dose=1):
    return Checks(*slabs_of(name, count, dose), denoise, read(name).pixel_mm)


def real_noise_row(name, denoise):
    slabs, _ = slabs_of(name, 12)
    before, *results = uniform_patches(slabs[:, 0], slabs[:, 0], denoise(slabs), denoise(slabs[:, [0, 0, 0]]))
    shares = (
        round(100 * measure(each) / measure(before)) for each in results for measure in (noise_sd, mean_frequency)
    )
    return name, noise_sd(before), *shares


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


def psnr_row(name, dose, kernel, denoise, count):
    clean, noisy = slabs_of(name, count)[0][:, 0], slabs_of(name, count, dose, kernel)[0]
    peer = list(map(bm3d_slice, noisy[:, 0], clean))
    ours = denoise(noisy, strength=1), denoise(noisy[:, [0, 0, 0]], strength=1)
    cells = []
    for window in WINDOWS.values():
        theirs = psnr(peer, clean, window)
        cells += [theirs, *(psnr(each, clean, window) - theirs for each in ours)]
    return name, dose, kernel, *cells


def bias_row(name, denoise, count):
    """Against the normal-dose scan, in tissues that are found there."""
    normal, low = (checks_of(name, denoise, count, dose) for dose in (1, 0.25))
    shifts = {row["tissue"]: row["bias_hu"] for row in replace(normal, denoise=lambda _: low.denoised).bias()}
    return name, *(shifts.get(tissue.label, "") for tissue in Tissue)


def lesion_rows(name, denoise, count):
    normal, quarter, least = (checks_of(name, denoise, count, dose) for dose in (1, 0.25, 0.06))
    heavy = replace(normal, slabs=with_noise(normal.slabs, normal.offsets_mm, 80))
    tasks = [(nodule, *noise) for noise in (("80 HU", heavy), ("6 % dose", least)) for nodule in NODULES]
    for lesion, noise, checks in [*tasks, (LOW_CONTRAST_TASK, "25 % dose", quarter)]:
        # A lesion that misses the neighbours is the hardest for a model that looks at them.
        apart = replace(checks, offsets_mm=100 * checks.offsets_mm)
        if (sphere := checks.response(lesion)) and (disc := apart.response(lesion)):
            kept = (round(100 * each.contrast_kept) for each in (sphere, disc))
            after = (each.detectability_after for each in (sphere, disc))
            yield name, noise, lesion, sphere.sites, *kept, sphere.detectability_before, *after


def blob_row(name, denoise, count):
    """Spots in the lung, and those with none near them in the normal-dose scan."""
    normal, low = (checks_of(name, denoise, count, dose) for dose in (1, 0.06))
    lung = ndimage.minimum_filter(normal.tissues == Tissue.LUNG, (1, 5, 5))
    true, *found = (find_blobs(each, normal.pixel_mm) & lung for each in (normal.images, low.images, low.denoised))
    new = ~ndimage.maximum_filter(true, (1, 7, 7))
    return name, true.sum(), *(count for each in found for count in (each.sum(), (each & new).sum()))


def edge_rows(denoise):
    for row in checks_of("phantom/siemens-catphan-inserts", denoise, 3).transfer():
        if row["insert"] == "rod":
            yield row["contrast_hu"], row["ttf50_before"], 100 * row["ttf50_after"] / row["ttf50_before"]


def tables(denoise, *, validation, slices):
    scans, pair = VALIDATION if validation else TEST, ("", ", alone")
    return {
        "noise": (
            ["Scan", "SD, HU", *(f"{what}{how}, %" for how in pair for what in ("SD left", "Mean frequency"))],
            (real_noise_row(name, denoise) for name in scans + PHANTOMS * (not validation)),
        ),
        "psnr": (
            ["Scan", "Dose", "Kernel", *(each for w in WINDOWS.values() for each in (f"BM3D {w}", "Lead", "Alone"))],
            (
                psnr_row(name, dose, kernel, denoise, slices)
                for name in scans
                for dose in (0.25, 0.06)
                for kernel in ("soft", "sharp")
            ),
        ),
        "bias": (["Scan", *(tissue.label for tissue in Tissue)], (bias_row(name, denoise, 8) for name in scans)),
        "lesions": (
            ["Scan", "Noise", "Lesion", "Sites", "Contrast, %", "In one slice", "d' before", "After", "In one slice"],
            (row for name in scans for row in lesion_rows(name, denoise, 8)),
        ),
        "blobs": (
            ["Scan", "Normal dose", "6 % dose", "New", "Denoised", "New"],
            (blob_row(name, denoise, 8) for name in scans),
        ),
        "edges": (["Catphan rod, HU", "TTF50, 1/mm", "Kept, %"], () if validation else edge_rows(denoise)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help="noise, psnr, bias, lesions, blobs, edges (default: all)")
    parser.add_argument("--model", default="default")
    parser.add_argument("--strength", type=float)
    parser.add_argument("--validation", action="store_true", help="use validation patients, to choose between models")
    parser.add_argument("--slices", type=int, default=2, help="for each scan in the comparison with BM3D")
    arguments = parser.parse_args()
    denoiser = prepare_denoiser(arguments.model, "auto")
    denoise = partial(denoise_slabs, denoiser, strength=arguments.strength or denoiser.model.info.default_strength)
    known = tables(denoise, validation=arguments.validation, slices=arguments.slices)
    for name in arguments.tables or known:
        print_table(*known[name])


if __name__ == "__main__":
    main()
