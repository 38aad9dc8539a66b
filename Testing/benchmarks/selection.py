"""How well each rule for choosing patches tells aligned from misaligned ones, on validation patients."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import shift

import ctdenoise
from ctdenoise.padding import find_padding
from ctdenoise.quality import agreement
from ctdenoise.quality.patches import Selection
from ctdenoise.quality.tissues import Tissue
from ctdenoise.spreading import spread_out
from Testing.benchmarks.common import DATA, print_table

SCANS = ["train/ge/LIDC-0002", "train/siemens/Lung_Dx-A0002-soft", "train/siemens/Lung_Dx-A0002-sharp"]
DOSES = (0.25, 0.06, 0.02)
SHIFTS = (0.3, 2, 3)
OURS = (agreement.BLUR_PIXELS, agreement.BACKGROUND_PIXELS, agreement.NOISE_ALLOWANCE)
RULES = {
    "Noise-aware (default)": (None, OURS),
    "The same, coarser detail": (None, (1.5, 7, OURS[2])),
    "The same, half the allowance": (None, (*OURS[:2], OURS[2] / 2)),
    "The same, twice the allowance": (None, (*OURS[:2], OURS[2] * 2)),
    **{f"Plain, range {width} HU": (width, OURS) for width in (400, 1500, 4096)},
}


def spread_slices(scan, count):
    chosen = spread_out(range(len(scan.voxels)), count)
    return replace(scan, voxels=scan.voxels[chosen], frames=tuple(scan.frames[index] for index in chosen))


def pairs():
    """Each scan gets noise of its own, or the two would share more than their anatomy."""
    for name in SCANS:
        scan = spread_slices(ctdenoise.read(DATA / name), 3)
        clean = ctdenoise.denoise(scan, strength=1)
        normal = clean.voxels + (ctdenoise.simulate(scan, dose=0.5, seed=1).voxels - scan.voxels)
        valid = ~np.array([find_padding(image) for image in scan.voxels])
        for dose in DOSES:
            noise = ctdenoise.simulate(scan, dose=dose, seed=2).voxels - scan.voxels
            moved = [shift(clean.voxels.clip(-1024), (0, 0.6 * by, 0.8 * by), mode="nearest") for by in SHIFTS]
            yield normal, [each + noise for each in moved], valid, scan.pixel_mm


def row(name, cases):
    width, (agreement.BLUR_PIXELS, agreement.BACKGROUND_PIXELS, agreement.NOISE_ALLOWANCE) = RULES[name]
    selection, lung, soft = Selection(ssim_range=width), [], []
    for normal, lows, valid, pixel_mm in cases:
        maps = [
            agreement.measure_agreement(normal, low, valid, pixel_mm=pixel_mm, selection=selection)[0] for low in lows
        ]
        lung.append([np.mean(each.ssim[each.tissue == Tissue.LUNG] > 0.4) for each in maps])
        soft.append(np.mean(maps[0].ssim[maps[0].tissue == Tissue.SOFT_TISSUE] > 0.4))
    return name, *(round(100 * each) for each in (np.mean(soft), np.min(lung, axis=0)[0], *np.mean(lung, axis=0)))


if __name__ == "__main__":
    all_pairs = list(pairs())
    print_table(
        [
            "Patches passing 0.4, %",
            "Aligned soft tissue",
            "Aligned lung, worst case",
            *(f"Lung, {by} px off" for by in SHIFTS),
        ],
        (row(name, all_pairs) for name in RULES),
    )
