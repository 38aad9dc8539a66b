"""Learning from low-dose scans alone. The model cleans them; the pairs are that, with noise like their own added."""

from collections.abc import Iterable, Iterator
from math import ceil
from typing import NamedTuple

from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.spreading import spread_out
from ctdenoise.training.blind_pairs import BlindPairs
from ctdenoise.training.data import TrainingData, measured_ranges
from ctdenoise.training.scan_noise import ScanNoise
from ctdenoise.training.targets import Anatomy, Targets, prepare_anatomy

_MOST_SLICES = 128
_RUN = 8


class LowDoseScan(NamedTuple):
    planes: NDArray
    positions_mm: NDArray
    slice_mm: float


def self_supervised_data(scans: Iterable[LowDoseScan], count: int, teacher: Denoiser, *, patch: int) -> TrainingData:
    """It holds about `_MOST_SLICES` slices, and at least one run from each of the `count` scans."""
    if teacher.model.info.is_multi_source:
        raise InputError(
            "A model with a branch for each source cannot be adapted. Start from one with a single branch."
        )
    anatomy: list[Anatomy] = []
    thicknesses = []
    for scan in scans:
        if min(scan.planes.shape[1:]) < patch:
            raise InputError(f"A scan's slices are smaller than the patch of {patch} pixels. Lower --patch.")
        runs = _runs(len(scan.planes), ceil(_MOST_SLICES / _RUN / count))
        anatomy += filter(None, (prepare_anatomy(scan.planes[run], scan.positions_mm[run], teacher) for run in runs))
        thicknesses.append(scan.slice_mm)
    noise = ScanNoise(anatomy)
    return TrainingData(
        {"adapted": BlindPairs(Targets(anatomy), noise, teacher.model.network.neighbours)},
        {},
        origin=f"adapted without pairs to {count} scan{'s' * (count > 1)}",
        tested_on=measured_ranges(noise_hu=[each.noise_hu[0] for each in anatomy], slice_mm=thicknesses),
        notes=["With no normal-dose scan there is no score. Check the model with `ctdenoise qa`."],
    )


def _runs(slices: int, most: int) -> Iterator[slice]:
    return (slice(start, start + _RUN) for start in spread_out(range(0, slices, _RUN), most))
