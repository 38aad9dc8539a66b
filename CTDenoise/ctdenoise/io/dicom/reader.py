"""Turning a stack of DICOM frames into a scan."""

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.geometry import POSITION_TOLERANCE_MM, Geometry
from ctdenoise.io.dicom.frames import Frame
from ctdenoise.io.dicom.pixels import PixelReader
from ctdenoise.io.dicom.stacks import Stack
from ctdenoise.progress import Progress, silent, track
from ctdenoise.provenance import Provenance
from ctdenoise.scan import Scan, check_size, fits_int16
from ctdenoise.threads import map_in_threads


def read_stack(stack: Stack, *, allow_gaps: bool = False, assume_hu: bool = False, progress: Progress = silent) -> Scan:
    frames = stack.frames
    check_size((len(frames), *frames[0].shape), f"The series of {frames[0].path}")
    if not allow_gaps:
        _require_no_gap(frames)
    records = (Provenance.parse(frame.text("DerivationDescription")) for frame in frames)
    return Scan(
        _voxels(frames, progress),
        _geometry(frames),
        provenance=next(filter(None, records), None),
        frames=tuple(frames),
        files=tuple(path.resolve() for path in dict.fromkeys(frame.path for frame in frames)),
        assume_hu=assume_hu,
    )


def _voxels(frames: list[Frame], progress: Progress) -> NDArray:
    pixels = PixelReader()

    def read_as(dtype: type) -> NDArray | None:
        voxels: NDArray = np.empty((len(frames), *frames[0].shape), dtype)

        def fill(index: int) -> bool:
            image = pixels.hounsfield(frames[index])
            if fits := dtype is np.float32 or fits_int16(image):
                voxels[index] = image
            return fits

        fitted = track(map_in_threads(fill, range(len(frames))), stage="Reading", total=len(frames), progress=progress)
        return voxels if all(fitted) else None

    whole = read_as(np.int16) if all(value.is_integer() for frame in frames for value in frame.rescale) else None
    return np.asarray(read_as(np.float32) if whole is None else whole)


def _geometry(frames: list[Frame]) -> Geometry:
    first, last = frames[0], frames[-1]
    if len(frames) > 1:
        step = (last.position - first.position) / (len(frames) - 1)
    else:
        step = first.normal * (abs(float(first.text("SliceThickness") or 0)) or 1)
    affine = np.eye(4)
    affine[:3] = np.column_stack([*first.pixel_steps, step, first.position])
    on_grid = first.position + np.arange(len(frames))[:, None] * step
    offset = np.abs(np.array([frame.position for frame in frames]) - on_grid).max()
    return Geometry(affine, uneven=bool(offset > POSITION_TOLERANCE_MM))


def _require_no_gap(frames: list[Frame]) -> None:
    """A wide step alone may be the protocol; with a jump in the numbering too, slices are missing."""
    numbers = [frame.number for frame in frames]
    if len(frames) < 3 or None in numbers:
        return
    jumps = np.abs(np.diff(np.array(numbers)))
    steps = np.diff([frame.position @ frames[0].normal for frame in frames])
    regular = np.flatnonzero(jumps == jumps.min())
    for index in np.flatnonzero(jumps > jumps.min()):
        after = int(np.searchsorted(regular, index))
        usual = steps[regular[max(after - 1, 0) : after + 1]].min()
        if steps[index] > 1.5 * usual:
            raise InputError(
                f"A slice is missing between {frames[index].name} (number {numbers[index]}) and "
                f"{frames[index + 1].name} (number {numbers[index + 1]}): a gap of {steps[index]:g} mm, where the "
                f"usual step is {usual:g} mm. Copy the series again, or pass --allow-gaps."
            )
