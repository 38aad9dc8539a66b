"""What makes a pair unfit to train on, and what a researcher should merely know of it. No message holds an ID."""

import numpy as np
from numpy.typing import NDArray

from ctdenoise.quality.noise import scan_noise
from ctdenoise.quality.patches import Selection
from ctdenoise.scan import Scan

_LEAST_NOISE_RATIO = 0.9
_MOST_FOLDED = 0.005
_LEAST_OVERLAP = 0.25
_LEAST_MATCHING = 0.5
_MOST_VOLUME_CHANGE = 0.1
_COMPARED_TAGS = {
    "ConvolutionKernel": "kernel",
    "SliceThickness": "slice thickness",
    "KVP": "tube voltage",
    "Manufacturer": "manufacturer",
}


def pairing_problems(normal: Scan, low: Scan) -> list[str]:
    problems = []
    if all(ids := [scan.tag("PatientID") for scan in (normal, low)]) and ids[0] != ids[1]:
        problems.append("The scans have different patient IDs.")
    if np.array_equal(normal.voxels, low.voxels):
        problems.append("The two scans are the same.")
    if low.provenance and low.provenance.action == "denoised":
        problems.append("The low-dose scan has been denoised, so its noise is not real.")
    normal_noise, low_noise = (scan_noise(scan.planes()) for scan in (normal, low))
    if normal_noise and low_noise is not None and low_noise < _LEAST_NOISE_RATIO * normal_noise:
        problems.append(
            f"The low-dose scan has less noise than the normal-dose one ({low_noise:.0f} against "
            f"{normal_noise:.0f} HU). Are they swapped?"
        )
    return problems


def fit_problems(*, overlap: float, folded: float, structure_ssim: NDArray) -> list[str]:
    problems = []
    if overlap < _LEAST_OVERLAP:
        problems.append(f"The scans share only {overlap:.0%} of the smaller one. Are they of the same body part?")
    if folded > _MOST_FOLDED:
        problems.append(f"The registration folds {folded:.1%} of the tissue through itself.")
    matching = float(np.mean(structure_ssim > Selection.ssim)) if structure_ssim.size else 0
    if matching < _LEAST_MATCHING:
        problems.append(
            f"Only {matching:.0%} of the detailed patches match: the registration failed, or the scans are of "
            "different patients or body parts."
        )
    return problems


def differences(normal: Scan, low: Scan, *, lung_volume_ratio: float | None) -> list[str]:
    """A network would learn these along with the noise."""
    notes = []
    for keyword, name in _COMPARED_TAGS.items():
        first, second = (scan.tag(keyword) for scan in (normal, low))
        if first and second and _comparable(first) != _comparable(second):
            notes.append(f"The {name} differs: {first} against {second}.")
    if normal.frames and low.frames and bool(normal.tag("ContrastBolusAgent")) != bool(low.tag("ContrastBolusAgent")):
        notes.append("Only one of the scans names a contrast agent.")
    if abs(low.pixel_mm / normal.pixel_mm - 1) > 0.1:
        notes.append(f"The pixel size differs: {normal.pixel_mm:.2f} against {low.pixel_mm:.2f} mm.")
    if lung_volume_ratio and abs(lung_volume_ratio - 1) > _MOST_VOLUME_CHANGE:
        notes.append(f"The lungs' volume differs by {lung_volume_ratio - 1:+.0%}, which changes their HU.")
    return notes


def _comparable(value: str) -> float | str:
    try:
        return float(value)
    except ValueError:
        return value.casefold()
