"""A simulated pair to practise on, since no acquired one is public."""

from dataclasses import replace
from pathlib import Path

from numpy.typing import NDArray

from ctdenoise.datasets.cohort import Case, write_cohort
from ctdenoise.errors import InputError
from ctdenoise.io.markups import write_points
from ctdenoise.io.volume import write_volume
from ctdenoise.output import check_output, staged_folder
from ctdenoise.progress import Progress, silent
from ctdenoise.provenance import Provenance
from ctdenoise.scan import Scan
from ctdenoise.simulation.breathing import Breath, known_landmarks, second_breath
from ctdenoise.simulation.thorax import generate_thorax, low_dose_thorax
from ctdenoise.workflows.simulate import simulate_scan

NORMAL, LOW, COHORT = "normal.nrrd", "low.nrrd", "cohort.csv"
LANDMARKS = ("normal-landmarks.mrk.json", "low-landmarks.mrk.json")
_GENERATED_NOISE_HU = 12


def practice_pair(
    scan: Scan | None, *, dose: float, seed: int, progress: Progress = silent
) -> tuple[Scan, Scan, tuple[NDArray, NDArray]]:
    """Normal dose, low dose and matching points in each. With no scan, of a generated chest, which needs no ASTRA."""
    if not 0 < dose < 1 or seed < 0:
        raise InputError(
            f"The dose is a fraction between 0 and 1, and the seed is not negative; got {dose:g} and {seed}."
        )
    anatomy = scan or generate_thorax(size=256, slices=40)
    if anatomy.geometry.uneven:
        raise InputError("The slices are unevenly spaced, and a practice pair needs a regular grid.")
    breath = Breath(anatomy, seed)
    second = second_breath(anatomy, breath, progress=progress)
    if scan:
        normal, low = scan, simulate_scan(second, dose=dose, seed=seed, progress=progress)
    else:
        normal = low_dose_thorax(anatomy, noise_hu=_GENERATED_NOISE_HU, seed=2 * seed)
        normal = replace(normal, provenance=anatomy.provenance)
        low = low_dose_thorax(second, noise_hu=_GENERATED_NOISE_HU / dose**0.5, seed=2 * seed + 1)
    low = replace(low, provenance=Provenance("simulated", f"practice pair, dose {dose:g}, seed {seed}"))
    return normal, low, known_landmarks(second, breath, seed=seed)


def write_practice_pair(
    scan: Scan | None, folder: Path, *, dose: float, seed: int, overwrite: bool = False, progress: Progress = silent
) -> None:
    check_output(folder, folder=True, overwrite=overwrite, inputs=scan.files if scan else ())
    normal, low, landmarks = practice_pair(scan, dose=dose, seed=seed, progress=progress)
    with staged_folder(folder) as staging:
        write_volume(normal, staging / NORMAL)
        write_volume(low, staging / LOW)
        for name, points in zip(LANDMARKS, landmarks, strict=True):
            write_points(points, staging / name)
        case = Case(f"simulated-{seed}", normal=staging / NORMAL, low=staging / LOW, source=normal.vendor)
        write_cohort([case], staging / COHORT)
