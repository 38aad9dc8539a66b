"""One slice's header, alike for single-frame and multi-frame files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.multival import MultiValue

from ctdenoise.errors import InputError
from ctdenoise.scan import check_size

# The functional groups whose attributes a single-frame CT image holds at its top level.
_FLATTENED_GROUPS = {
    "PixelMeasuresSequence": ("PixelSpacing", "SliceThickness"),
    "PlanePositionSequence": ("ImagePositionPatient",),
    "PlaneOrientationSequence": ("ImageOrientationPatient",),
    "PixelValueTransformationSequence": ("RescaleSlope", "RescaleIntercept", "RescaleType"),
    "FrameVOILUTSequence": ("WindowCenter", "WindowWidth"),
    "FrameContentSequence": ("StackID", "TemporalPositionIndex", "FrameAcquisitionNumber", "InStackPositionNumber"),
    "CardiacSynchronizationSequence": ("NominalPercentageOfCardiacPhase",),
    "CTImageFrameTypeSequence": ("FrameType",),
    "CTReconstructionSequence": ("ConvolutionKernel", "ReconstructionDiameter"),
    "CTXRayDetailsSequence": ("KVP",),
    "CTExposureSequence": ("CTDIvol",),
    "FrameAnatomySequence": ("AnatomicRegionSequence", "FrameLaterality"),
    "RealWorldValueMappingSequence": ("MeasurementUnitsCodeSequence", "LUTExplanation"),
}
_GROUP_SEQUENCES = ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence")


@dataclass(frozen=True, eq=False)
class Frame:
    path: Path
    header: Dataset
    """Without pixel data."""
    index: int | None = None
    """The frame's place in a multi-frame file."""

    @property
    def name(self) -> str:
        return str(self.path) if self.index is None else f"{self.path} (frame {self.index + 1})"

    def numbers(self, keyword: str, count: int) -> NDArray[np.float64]:
        """An attribute that the slice cannot do without."""
        try:
            values = np.array(self.header.get(keyword), float).reshape(count)
        except (TypeError, ValueError):
            values = np.array([np.nan])
        if not np.isfinite(values).all():
            raise InputError(f"{self.name} has no valid {keyword}: it is truncated, or not a CT slice.")
        return values

    def text(self, keyword: str) -> str:
        value = self.header.get(keyword)
        if isinstance(value, MultiValue):
            return "\\".join(map(str, value))
        return "" if value is None else str(value)

    def integer(self, keyword: str) -> int | None:
        """An optional number; one that is misspelt counts as absent."""
        try:
            return int(self.header.get(keyword))
        except (TypeError, ValueError):
            return None

    @cached_property
    def shape(self) -> tuple[int, int]:
        return int(self.numbers("Rows", 1)[0]), int(self.numbers("Columns", 1)[0])

    @cached_property
    def position(self) -> NDArray[np.float64]:
        return self.numbers("ImagePositionPatient", 3)

    @cached_property
    def pixel_steps(self) -> NDArray[np.float64]:
        """The millimetres from one column to the next, and from one row to the next."""
        steps = self.numbers("ImageOrientationPatient", 6).reshape(2, 3) * self.numbers("PixelSpacing", 2)[::-1, None]
        if not np.cross(*steps).any():
            raise InputError(f"{self.name} has a zero PixelSpacing or ImageOrientationPatient.")
        return steps

    @cached_property
    def normal(self) -> NDArray[np.float64]:
        normal = np.cross(*self.pixel_steps)
        return np.asarray(normal / np.linalg.norm(normal))

    @cached_property
    def rescale(self) -> tuple[float, float]:
        """Slope and intercept."""
        slope, intercept = (
            float(self.numbers(keyword, 1)[0]) if self.text(keyword) else default
            for keyword, default in (("RescaleSlope", 1.0), ("RescaleIntercept", 0.0))
        )
        return slope, intercept

    @property
    def number(self) -> int | None:
        """The slice's running number, as the scanner counted."""
        return self.integer("InstanceNumber" if self.index is None else "InStackPositionNumber")


def frames_of(path: Path, header: Dataset) -> list[Frame]:
    """Split a file into frames that each carry their own position and rescale."""
    whole = Frame(path, header)
    count = whole.integer("NumberOfFrames") or 1
    check_size((whole.integer("Rows") or 1, whole.integer("Columns") or 1, count), str(path))
    per_frame = header.get("PerFrameFunctionalGroupsSequence")
    if not per_frame:
        return [whole]
    if len(per_frame) != count:
        raise InputError(f"{path} is damaged: it claims {count} frames and describes {len(per_frame)}.")
    common = [element for element in header if element.keyword not in _GROUP_SEQUENCES]
    shared = _flatten((header.get("SharedFunctionalGroupsSequence") or [Dataset()])[0])
    return [
        Frame(path, Dataset({element.tag: element for element in (*common, *shared, *_flatten(groups))}), index)
        for index, groups in enumerate(per_frame)
    ]


def _flatten(groups: Dataset) -> list[Any]:
    return [
        item[keyword]
        for group, keywords in _FLATTENED_GROUPS.items()
        for item in groups.get(group, [])[:1]
        for keyword in keywords
        if keyword in item
    ]
