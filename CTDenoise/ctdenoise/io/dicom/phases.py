"""Telling apart passes over the same anatomy that share one series."""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from itertools import pairwise

from ctdenoise.io.dicom.frames import Frame
from ctdenoise.io.dicom.pixels import PixelReader

_SAME_PLACE_MM = 0.005
_PASS_KEYWORDS = (
    "TemporalPositionIdentifier",
    "TemporalPositionIndex",
    "StackID",
    "NominalPercentageOfCardiacPhase",
    "AcquisitionNumber",
    "FrameAcquisitionNumber",
)
# These also vary within one pass, so they count only once two slices are known to share a place.
_VARIANT_KEYWORDS = ("ConvolutionKernel", "KVP", "SliceThickness", "TriggerTime", "ImageType", "AcquisitionTime")


def split_phases(frames: list[Frame]) -> list[list[Frame]]:
    """Drop exact duplicates, and return stacks that each cross a place once, sorted along the normal."""
    normal = frames[0].normal
    depth = {frame: float(frame.position @ normal) for frame in frames}

    def in_place_order(some: Iterable[Frame]) -> list[Frame]:
        return sorted(some, key=depth.__getitem__)

    def sharing_a_place(some: list[Frame]) -> set[Frame]:
        close = (pair for pair in pairwise(in_place_order(some)) if depth[pair[1]] - depth[pair[0]] < _SAME_PLACE_MM)
        return {frame for pair in close for frame in pair}

    frames = sorted(frames, key=lambda frame: (frame.integer("InstanceNumber") or 0, frame.index or 0))
    frames = _without_duplicates(frames, suspects=sharing_a_place(frames))
    if not sharing_a_place(frames):
        groups = _group(frames, lambda frame: tuple(map(frame.text, _PASS_KEYWORDS)))
        return [in_place_order(layer) for layer in _layers(groups, depth)]
    for keyword in (*_PASS_KEYWORDS, *_VARIANT_KEYWORDS):
        groups = _group(frames, lambda frame: frame.text(keyword))  # noqa: B023 - used at once
        if not any(map(sharing_a_place, groups)):
            break
    else:
        groups = [[frame] for frame in frames]
    return [in_place_order(layer) for layer in _layers(groups, depth)]


def _group(frames: list[Frame], key: Callable[[Frame], Hashable]) -> list[list[Frame]]:
    groups: dict[Hashable, list[Frame]] = {}
    for frame in frames:
        groups.setdefault(key(frame), []).append(frame)
    return list(groups.values())


def _without_duplicates(frames: list[Frame], *, suspects: set[Frame]) -> list[Frame]:
    pixels = PixelReader()

    def identity(frame: Frame) -> Hashable:
        if frame not in suspects:
            return frame
        digest = hashlib.sha256(pixels.hounsfield(frame).tobytes()).digest()
        return digest, *frame.position.round(2), *map(frame.text, _PASS_KEYWORDS)

    return [copies[0] for copies in _group(frames, identity)]


def _layers(groups: list[list[Frame]], depth: dict[Frame, float]) -> list[list[Frame]]:
    """Join groups that follow one another, as the steps of a sequential scan do; keep overlapping ones apart."""
    layers: list[tuple[list[Frame], list[tuple[float, float]]]] = []
    for group in groups:
        low, high = min(map(depth.__getitem__, group)), max(map(depth.__getitem__, group))
        for frames, spans in layers:
            if all(low > end + _SAME_PLACE_MM or high < start - _SAME_PLACE_MM for start, end in spans):
                frames += group
                spans.append((low, high))
                break
        else:
            layers.append((list(group), [(low, high)]))
    return [frames for frames, _ in layers]
