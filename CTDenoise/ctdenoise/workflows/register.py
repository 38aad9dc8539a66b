"""Registering one low-dose scan to its normal-dose scan."""

from collections.abc import Sequence
from pathlib import Path

from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.io.landmarks import read_landmarks
from ctdenoise.progress import Progress, silent
from ctdenoise.quality.patches import Selection
from ctdenoise.registration.elastix import find_transform
from ctdenoise.registration.result import Registration, assess
from ctdenoise.scan import Scan


def register_scans(
    normal: Scan,
    low: Scan,
    *,
    preset: str = "default",
    parameter_files: Sequence[Path] = (),
    selection: Selection | None = None,
    landmarks: Sequence[Path] = (),
    progress: Progress = silent,
) -> Registration:
    points = _read_pairs(landmarks, normal, low) if landmarks else None
    transform = find_transform(normal, low, preset=preset, parameter_files=parameter_files, progress=progress)
    return assess(normal, low, transform, selection=selection or Selection(), landmarks=points, progress=progress)


def _read_pairs(paths: Sequence[Path], normal: Scan, low: Scan) -> tuple[NDArray, NDArray]:
    first, second = (read_landmarks(path, scan.geometry) for path, scan in zip(paths, (normal, low), strict=True))
    if len(first) != len(second):
        raise InputError(f"Landmarks come in pairs, but {paths[0]} has {len(first)} and {paths[1]} has {len(second)}.")
    return first, second
