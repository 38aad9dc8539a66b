"""The bundled model where it was not meant to work: heads, metal, and a threshold measure."""

from functools import partial

import numpy as np
from scipy import ndimage

from ctdenoise.quality.lesions import Lesion
from ctdenoise.quality.tissues import Tissue
from ctdenoise.workflows.denoise import prepare_denoiser
from ctdenoise.workflows.qa.slabs import denoise_slabs
from Testing.benchmarks.common import print_table
from Testing.benchmarks.quality import TEST, checks_of, real_noise_row

HEADS = ["dicom/gantry-tilt", "dicom/uneven-spacing"]
FAINT_BRAIN_LESION = Lesion(5, 6, Tissue.SOFT_TISSUE)
METAL_HU = 20_000


def head_row(name, denoise):
    lesion = checks_of(name, denoise, 6).response(FAINT_BRAIN_LESION)
    detectability = lesion.detectability_before, lesion.detectability_after
    return *real_noise_row(name, denoise)[:4], round(100 * lesion.contrast_kept), *detectability


def metal_rows(denoise):
    """A rod, without the streaks that a real one throws."""
    checks = checks_of(TEST[1], denoise, 4)
    distance = np.hypot(*np.indices((512, 512)) - 256)
    for metal in (3000, METAL_HU):
        changed = denoise(np.where(distance < 6, metal, checks.slabs))
        errors = np.where(distance < 6, changed - metal, changed - checks.denoised)
        zones = distance < 6, (distance >= 6) & (distance < 16), distance >= 16
        yield metal, *(round(float(np.abs(errors[:, zone]).max())) for zone in zones)


def emphysema_row(name, denoise):
    normal, low = (checks_of(name, denoise, 8, dose) for dose in (1, 0.06))
    lung = ndimage.minimum_filter(normal.tissues == Tissue.LUNG, (1, 5, 5))
    return name, *(100 * np.mean(each[lung] < -950) for scan in (normal, low) for each in (scan.images, scan.denoised))


if __name__ == "__main__":
    denoiser = prepare_denoiser("default", "auto")
    default = partial(denoise_slabs, denoiser, strength=denoiser.model.info.default_strength)
    header = ["Head", "SD, HU", "SD left, %", "Mean frequency, %", f"{FAINT_BRAIN_LESION}: contrast, %", "d'", "After"]
    print_table(header, (head_row(name, default) for name in HEADS))
    print_table(["Metal, HU", "Largest change within it", "Within 10 pixels", "Farther"], metal_rows(default))
    header = ["Lung below -950 HU, %", "Normal dose", "Denoised", "6 % dose", "Denoised"]
    print_table(header, (emphysema_row(name, default) for name in TEST if "CRLM" not in name))
