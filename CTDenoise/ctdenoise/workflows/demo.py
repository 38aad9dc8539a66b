"""A first run that needs no scan."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ctdenoise.io.scans import write_scan
from ctdenoise.models.catalog import DEFAULT_MODEL
from ctdenoise.output import check_output, staged_folder
from ctdenoise.progress import Progress, silent
from ctdenoise.quality.fidelity import fidelity
from ctdenoise.quality.pictures import comparison_rows, save_sheet
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.scan import Scan
from ctdenoise.simulation.thorax import LUNG_HU, NODULES, Nodule, generate_thorax, low_dose_thorax
from ctdenoise.workflows.denoise import denoise_scan, prepare_denoiser

PICTURE = "before-after.png"
SCORES = "scores.json"


def run_demo(folder: Path, *, overwrite: bool = False, progress: Progress = silent) -> dict[str, Any]:
    """Denoise a generated low-dose chest; write the three scans, a picture and the scores."""
    check_output(folder, folder=True, overwrite=overwrite)
    truth = generate_thorax()
    low_dose = low_dose_thorax(truth)
    denoised = denoise_scan(low_dose, prepare_denoiser(DEFAULT_MODEL, "auto"), progress=progress)
    scores = {
        "data": "generated phantom with simulated noise",
        "windows": {
            name: {
                "window": list(window),
                "before": _score(low_dose, truth, name),
                "after": _score(denoised, truth, name),
            }
            for name, window in WINDOWS.items()
        },
        "nodules": [
            {
                "diameter_mm": nodule.diameter,
                "true_contrast_hu": _contrast(truth, nodule),
                "before_hu": _contrast(low_dose, nodule),
                "after_hu": _contrast(denoised, nodule),
            }
            for nodule in NODULES
        ],
    }
    middle = len(truth.voxels) // 2
    with staged_folder(folder) as staging:
        for name, scan in (("truth", truth), ("low-dose", low_dose), ("denoised", denoised)):
            write_scan(scan, staging / f"{name}.nrrd")
        save_sheet(comparison_rows(low_dose.voxels[middle], denoised.voxels[middle]), staging / PICTURE)
        (staging / SCORES).write_text(json.dumps(scores, indent=2))
    return {"output": str(folder), "picture": str(folder / PICTURE), **scores}


def _score(scan: Scan, truth: Scan, window: str) -> dict[str, float]:
    slices = [fidelity(*pair, WINDOWS[window]) for pair in zip(scan.voxels, truth.voxels, strict=True)]
    return dict(zip(slices[0]._fields, np.mean(slices, axis=0).round(3).tolist(), strict=True))


def _contrast(scan: Scan, nodule: Nodule) -> int:
    """The mean HU above lung within the nodule's outline on its central slice."""
    column, row, index = scan.geometry.to_indices(nodule.center)
    rows, columns = np.indices(scan.voxels.shape[1:])
    inside = np.hypot(rows - row, columns - column) * scan.pixel_mm <= nodule.diameter / 2
    return round(scan.voxels[round(index)][inside].mean() - LUNG_HU)
