"""Scoring scans against a reference, slice by slice."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.geometry import POSITION_TOLERANCE_MM
from ctdenoise.progress import Progress, silent, track
from ctdenoise.quality.fidelity import SSIM_WINDOW, fidelity
from ctdenoise.quality.patches import covered_pixels, patch_geometry
from ctdenoise.quality.sharpness import sharpness, sharpness_map
from ctdenoise.quality.windows import Window
from ctdenoise.registration import files
from ctdenoise.scan import Scan
from ctdenoise.threads import map_in_threads

MEASURES = ("psnr", "ssim", "rmse", "s3")


def evaluate_scan(
    scan: Scan,
    reference: Scan | None,
    *,
    window: Window,
    masks: Sequence[NDArray] | None = None,
    with_s3: bool = True,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Each measure's mean and SD over the slices, and `slices`. A slice with no error has no PSNR."""
    planes = on_grid_of(scan, reference) if reference else scan.planes()
    if min(planes.shape[1:]) < SSIM_WINDOW:
        raise InputError(f"Scores need slices of at least {SSIM_WINDOW} pixels a side.")

    def score(index: int) -> dict[str, float | None]:
        mask, scores = None if masks is None else masks[index], dict.fromkeys(MEASURES, np.nan)
        if mask is None or mask.any():
            scores |= fidelity(planes[index], reference.planes()[index], window, mask)._asdict() if reference else {}
            scores |= {"s3": sharpness(planes[index], window, mask)} if with_s3 else {}
        return {name: value if np.isfinite(value) else None for name, value in scores.items()}

    slices = list(
        track(map_in_threads(score, range(len(planes))), stage="Scoring", total=len(planes), progress=progress)
    )
    result: dict[str, Any] = {"window": list(window)}
    for name in MEASURES:
        values = [value for each in slices if (value := each[name]) is not None]
        result[name] = float(np.mean(values)) if values else None
        result[f"{name}_sd"] = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return {**result, "slices": slices}


def on_grid_of(scan: Scan, reference: Scan) -> NDArray:
    """The scan's planes in the reference's order. Scores never resample."""
    mine, theirs = scan.in_planes(), reference.in_planes()
    if mine.voxels.shape != theirs.voxels.shape:
        sizes = " against ".join(" x ".join(map(str, each.voxels.shape[::-1])) for each in (mine, theirs))
        raise InputError(
            f"The scan and its reference are on different grids: {sizes} voxels. Use `ctdenoise register`."
        )
    for order in (1, -1):
        if np.abs(_corners(mine)[::order] - _corners(theirs)).max() <= POSITION_TOLERANCE_MM:
            return mine.voxels[::order]
    offset = np.abs(_corners(mine) - _corners(theirs)).max()
    raise InputError(
        f"The scan and its reference are on different grids: voxels lie up to {offset:.2f} mm apart. Use "
        "`ctdenoise register`."
    )


def accepted_masks(registration: Path, reference: Scan) -> list[NDArray]:
    """For each plane, the pixels in patches that `register` accepted."""
    from ctdenoise.io.volume import read_volume

    if not (registration / files.REPORT).is_file():
        raise InputError(f"{registration} is not a folder that `ctdenoise register` wrote.")
    patch = json.loads((registration / files.REPORT).read_bytes())["selection"]["patch"]
    accepted, planes = read_volume(registration / files.ACCEPTED), reference.planes()
    grid = patch_geometry(reference.plane_geometry(), patch)
    if len(accepted.voxels) != len(planes) or not grid.matches(accepted.geometry, accepted.voxels.shape):
        raise InputError(f"The reference is not on the grid of the normal-dose scan of {registration}.")
    if not accepted.voxels.any():
        raise InputError(f"{registration} has no accepted patch.")
    return [covered_pixels(each, planes.shape[1:], patch) for each in accepted.voxels]


def sharpness_volume(scan: Scan, window: Window) -> Scan:
    voxels = np.empty(scan.voxels.shape, np.float32)
    scan.planes(voxels)[...] = list(map_in_threads(lambda image: sharpness_map(image, window), scan.planes()))
    return replace(scan, voxels=voxels, provenance=None)


def _corners(scan: Scan) -> NDArray:
    count, rows, columns = scan.voxels.shape
    steps = scan.geometry.to_points([(0, 0, 0), (columns - 1, 0, 0), (0, rows - 1, 0)])
    starts = scan.geometry.to_points([(0, 0, index) for index in range(count)])
    if scan.geometry.uneven:
        starts = starts[0] - scan.frames[0].position + np.array([frame.position for frame in scan.frames])
    return np.asarray(starts[:, None] + steps - steps[0])
