"""Elastix parameter files: the presets' and the user's own."""

import re
from pathlib import Path

import numpy as np

from ctdenoise.errors import InputError
from ctdenoise.io.tables import read_text
from ctdenoise.scan import Scan

Stage = dict[str, list[str]]

PRESETS = ("default", "paper")
_FOLDER = Path(__file__).parent / "presets"
_FEWEST_VOXELS = 4


def preset_files(name: str) -> list[Path]:
    if name not in PRESETS:
        raise InputError(f"Unknown preset '{name}'. Choose from: {', '.join(PRESETS)}.")
    return sorted(_FOLDER.glob(f"{name}-*.txt"))


def read_stage(path: Path) -> Stage:
    """Elastix's own reader names no line, and takes neither a byte-order mark nor every path."""
    stage: Stage = {}
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if line := line.partition("//")[0].strip():
            entry = re.fullmatch(r'\(\s*(\w+)((?:\s+(?:"[^"]*"|[^\s"(),]+))+)\s*\)', line)
            if not entry or entry[1] in stage:
                cause = "repeats a parameter" if entry else 'is not of the form (Name "text") or (Name 1.5)'
                raise InputError(f"{path}, line {number} {cause}: {line[:60]}")
            stage[entry[1]] = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', entry[2])]
    if "Transform" not in stage:
        raise InputError(f"{path} names no Transform, so it is not an elastix parameter file.")
    return stage


def fit_pyramids(stage: Stage, fixed: Scan, moving: Scan) -> Stage:
    """A preset's levels are multiples of the pixel size: thick slices are shrunk less, and a thin stack never away."""
    levels = np.array(stage["ImagePyramidSchedule"], float).reshape(-1, 3) * fixed.geometry.spacing.min()
    fitted = {name: values for name, values in stage.items() if name != "ImagePyramidSchedule"}
    for role, scan in (("Fixed", fixed), ("Moving", moving)):
        most = np.array(scan.voxels.shape[::-1]) // _FEWEST_VOXELS
        factors = np.clip(np.rint(levels / scan.geometry.spacing), 1, np.maximum(most, 1))
        fitted[f"{role}ImagePyramidSchedule"] = [str(int(factor)) for factor in factors.ravel()]
    return fitted
