"""Scoring a denoiser on stored cases, on the very same slices every time."""

from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctdenoise.datasets import layout
from ctdenoise.datasets.splits import patient_key
from ctdenoise.datasets.stored import StoredCase
from ctdenoise.padding import PADDING_HU
from ctdenoise.quality.contrast import measure_contrast, radial_lines
from ctdenoise.quality.fidelity import fidelity
from ctdenoise.quality.patches import covered_pixels
from ctdenoise.quality.sampling import Sampler
from ctdenoise.quality.sharpness import sharpness
from ctdenoise.quality.tissues import Tissue, find_tissues
from ctdenoise.studies.settings import StudySettings

SliceOf = Callable[[int], NDArray]
"""A case's slice by its index, as one method makes it."""

_RADIAL_LINES = 8
_FEWEST_PIXELS = 1000


def scored_slices(case: StoredCase, count: int) -> list[int]:
    """Spread over those that have accepted patches. A count of 0 takes them all."""
    if not case.record.patches:
        return [len(case.load(layout.NOISY)) // 2]
    counts = case.load(layout.ACCEPTED).sum(axis=(1, 2))
    usable = np.flatnonzero(counts)
    if 0 < count < len(usable):
        usable = usable[((np.arange(count) + 0.5) * len(usable) / count).astype(int)]
    return list(usable.tolist())


def shown_place(case: StoredCase, settings: StudySettings) -> tuple[int, int, int]:
    """The (slice, row, column) to zoom in on: a nodule, or else a place in the lung."""
    shape = case.load(layout.NOISY).shape
    if case.record.nodules:
        place = np.rint(case.geometry.to_indices(case.record.nodules[0]))[::-1].clip(0, np.subtract(shape, 1))
        return int(place[0]), int(place[1]), int(place[2])
    slices = scored_slices(case, settings.slices)
    return slices[len(slices) // 2], shape[1] // 2, 3 * shape[2] // 8


def score_case(case: StoredCase, slice_of: SliceOf, settings: StudySettings) -> dict[str, Any]:
    """Means over the slices: at accepted patches, over the lung, and over all that both scans show."""
    record, window = case.record, settings.scoring_window
    scores: dict[str, list[float]] = {}
    clean, accepted = case.load(layout.CLEAN), case.load(layout.ACCEPTED)
    for index in scored_slices(case, settings.slices):
        image, reference = slice_of(index), clean[index]
        both = (reference != PADDING_HU) & (case.load(layout.NOISY)[index] != PADDING_HU)
        regions = {
            "accepted": covered_pixels(accepted[index], reference.shape, case.patch),
            "lung": both & (find_tissues(reference, case.geometry.spacing[0]) == Tissue.LUNG),
            "whole": both,
        }
        for region, mask in regions.items():
            if np.count_nonzero(mask) >= _FEWEST_PIXELS:
                for name, value in fidelity(image, reference, window, mask)._asdict().items():
                    scores.setdefault(f"{name} {region}", []).append(value)
        scores.setdefault("s3", []).append(sharpness(image, window, regions["accepted"]))
    finite = {name: [each for each in values if np.isfinite(each)] for name, values in scores.items()}
    return {
        "case": record.case,
        "patient": patient_key(record.patient),
        "source": record.source.casefold(),
        **{name: fmean(values) for name, values in finite.items() if values},
        "nodules": [_nodule(case, center, slice_of, settings.nodule_radius) for center in record.nodules],
    }


def _nodule(case: StoredCase, center: list[float], slice_of: SliceOf, radius: float) -> dict[str, float | None]:
    geometry, clean = case.geometry, case.load(layout.CLEAN)
    column, row, index = geometry.to_indices(center)
    if not 0 <= round(index) < len(clean):
        return {"michelson": None, "contrast_to_noise": None}
    plane, normal = geometry.regridded(1, start=(0, 0, round(index))), np.cross(*geometry.direction[:, :2].T)
    lines = radial_lines(plane.to_points((column, row, 0)), radius=radius, count=_RADIAL_LINES, normal=normal)
    images = clean[round(index)], slice_of(round(index))
    samplers = [Sampler(image[None], plane.to_indices, geometry.spacing[0] / 2) for image in images]
    _, result = measure_contrast(samplers, lines, normal=normal)
    return {"michelson": result.michelson, "contrast_to_noise": result.contrast_to_noise}
