"""Giving a processed volume the DICOM identity of the series that it was made from."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ctdenoise.errors import InputError
from ctdenoise.geometry import POSITION_TOLERANCE_MM
from ctdenoise.io.dicom.reader import read_stack
from ctdenoise.io.dicom.stacks import find_stacks
from ctdenoise.progress import Progress, silent
from ctdenoise.scan import Scan

_WAY_OUT = "Export it as NIfTI or NRRD instead, or load the series again and denoise that."


def attach_dicom_source(result: Scan, original: Scan, files: list[Path], *, progress: Progress = silent) -> Scan:
    """The result with its source's headers, provided that `original` still is that series, voxel for voxel."""
    if result.voxels.shape != original.voxels.shape or not result.geometry.matches(
        original.geometry, result.voxels.shape
    ):
        raise InputError(f"The volume's geometry no longer matches that of its original. {_WAY_OUT}")
    stacks, _ = find_stacks(files)
    cause = "size"
    for stack in stacks:
        if (len(stack.frames), *stack.frames[0].shape) != original.voxels.shape:
            continue
        source = read_stack(stack, allow_gaps=True, progress=progress)
        # A viewer may stack the slices the other way.
        order = 1 if source.geometry.direction[:, 2] @ original.geometry.direction[:, 2] > 0 else -1
        if not _lies_on(source, original, order):
            cause = "geometry"
        elif any(
            np.abs(a - b.astype(np.float32)).max() > 0.5
            for a, b in zip(source.voxels, original.voxels[::order], strict=True)
        ):
            cause = "voxel values"
        else:
            return replace(source, voxels=result.voxels[::order], provenance=result.provenance)
    raise InputError(f"The volume no longer matches its DICOM series in {cause}. {_WAY_OUT}")


def _lies_on(source: Scan, volume: Scan, order: int) -> bool:
    count, rows, columns = volume.voxels.shape
    # A viewer stacks tilted or uneven slices squarely and corrects them with a transform, so only its
    # first slice need be in its true place.
    indices = [0] if source.geometry.tilted or source.geometry.uneven else [0, count - 1]
    corners = np.array([(0, 0), (columns - 1, 0), (0, rows - 1)])
    for index in indices:
        frame = source.frames[::order][index]
        shown = volume.geometry.to_points(np.column_stack([corners, np.full(3, index)]))
        if np.abs(shown - frame.position - corners @ frame.pixel_steps).max() > 5 * POSITION_TOLERANCE_MM:
            return False
    return True
