"""Sorting frames into the scans that a user can choose between."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ctdenoise.errors import InputError
from ctdenoise.io.dicom.files import files_under, find_frames
from ctdenoise.io.dicom.frames import Frame
from ctdenoise.io.dicom.phases import split_phases

_OTHER_UNITS = {"MGML", "MG/ML", "Z_EFF", "ED", "EDW", "PCT", "OD"}
_MOST_LISTED = 40


@dataclass(frozen=True)
class Stack:
    """A series, or one part of a series that holds several phases or orientations."""

    frames: list[Frame]
    """In order along the slices' normal."""
    part: int | None = None

    @property
    def names(self) -> list[str]:
        """What `--series` may call it: by number, then by UID."""
        suffix = f":{self.part}" if self.part else ""
        first = self.frames[0]
        number = first.integer("SeriesNumber")
        return [f"{name}{suffix}" for name in (number, first.text("SeriesInstanceUID")) if name is not None]

    def is_called(self, series: str) -> bool:
        return any(series.strip() in (name, name.partition(":")[0]) for name in self.names)

    def describe(self) -> str:
        first = self.frames[0]
        details = [
            f"{len(self.frames)} slice{'s' * (len(self.frames) > 1)}",
            first.text("SeriesDescription"),
            first.text("ConvolutionKernel"),
        ]
        if self.part and first.text("AcquisitionNumber"):
            details.append(f"acquisition {first.text('AcquisitionNumber')}")
        return ", ".join(filter(None, details))


def find_stacks(files: list[Path]) -> tuple[list[Stack], list[tuple[Frame, str]]]:
    """The CT scans among these files, and the other images, each with why it is not one."""
    series: dict[tuple[str, str], list[Frame]] = {}
    others = []
    for frame in find_frames(files):
        if cause := _why_not_ct(frame):
            others.append((frame, cause))
        else:
            series.setdefault((frame.text("SeriesInstanceUID"), frame.text("PatientID")), []).append(frame)
    stacks = []
    for frames in sorted(series.values(), key=lambda frames: frames[0].integer("SeriesNumber") or 0):
        parts = [phase for alike in _split_by_grid(frames) for phase in split_phases(alike)]
        stacks += [Stack(part, number if len(parts) > 1 else None) for number, part in enumerate(parts, start=1)]
    return stacks, others


def choose_stack(path: Path, series: str | int | None = None) -> Stack:
    """The one scan at this path, or the one that `series` names."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    stacks, others = find_stacks(list(files_under(path)))
    chosen = stacks
    if series is not None:
        wanted = str(series).strip()
        chosen = [each for each in stacks if each.is_called(wanted)]
        others = [each for each in others if wanted in map(each[0].text, ("SeriesNumber", "SeriesInstanceUID"))]
    if len(chosen) == 1:
        return chosen[0]
    if chosen:
        raise InputError(f"{path} holds {len(chosen)} CT series or phases. Choose one with --series:\n{_list(chosen)}")
    if others:
        frame, cause = others[0]
        raise InputError(f"{frame.path} is not a CT scan in Hounsfield units: {cause}.")
    if stacks:
        raise InputError(f"{path} holds no series {series}. Choose one with --series:\n{_list(stacks)}")
    raise InputError(f"Found no CT image in {path}. A scan in HU is DICOM, or a NIfTI, NRRD or MetaImage file.")


def _list(stacks: list[Stack]) -> str:
    uses = Counter(stack.names[0] for stack in stacks)
    lines = [f"  {each.names[0 if uses[each.names[0]] == 1 else -1]}  ({each.describe()})" for each in stacks]
    more = [f"  and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    return "\n".join(lines[:_MOST_LISTED] + more)


def _why_not_ct(frame: Frame) -> str | None:
    modality = frame.text("Modality").upper()
    if modality not in ("CT", "OT", ""):
        return f"its modality is {modality}"
    if "LOCALIZER" in (frame.text("FrameType") or frame.text("ImageType")).upper():
        return "it is a localizer"
    if frame.integer("SamplesPerPixel") not in (1, None):
        return "it is a colour picture"
    if "Secondary Capture" in getattr(frame.header.get("SOPClassUID"), "name", "") and not frame.text(
        "ImagePositionPatient"
    ):
        return "it is a screen capture"
    units = [item.get("CodeValue", "") for item in frame.header.get("MeasurementUnitsCodeSequence", [])]
    if units and "hnsf" not in units[0].lower() and units[0].upper() != "HU":
        kind = "a perfusion map" if "PERFUSION" in frame.text("ImageType") else "a map"
        return f"it is {kind} of {frame.text('LUTExplanation') or 'values'} in {units[0]}, not HU"
    if frame.text("RescaleType").upper() in _OTHER_UNITS:
        return f"its values are in {frame.text('RescaleType')}, not HU"
    return None


def _split_by_grid(frames: list[Frame]) -> list[list[Frame]]:
    """Some scanners put a reference view or a zoomed reconstruction in the same series."""
    groups: list[list[Frame]] = []
    for frame in frames:
        group = next((group for group in groups if _same_grid(group[0], frame)), None)
        if group is None:
            groups.append([frame])
        else:
            group.append(frame)
    return groups


def _same_grid(first: Frame, second: Frame) -> bool:
    return first.shape == second.shape and bool(np.abs(first.pixel_steps - second.pixel_steps).max() < 2e-4)
