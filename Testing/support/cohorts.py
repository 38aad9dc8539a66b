"""Small pairs, cohorts and datasets."""

from dataclasses import replace

import numpy as np

import ctdenoise
from ctdenoise.simulation.breathing import Breath, known_landmarks, second_breath
from ctdenoise.simulation.thorax import generate_thorax, low_dose_thorax


def breathing_pair(*, size=128, slices=24):
    """A normal-dose and a low-dose scan, and matching points in each."""
    chest = generate_thorax(size=size, slices=slices, thickness=2.5)
    breath = Breath(chest, seed=0)
    second = second_breath(chest, breath)
    scans = low_dose_thorax(chest, noise_hu=10), low_dose_thorax(second, noise_hu=50, seed=1)
    return *scans, known_landmarks(second, breath, seed=0)


def write_aligned_cohort(folder, sources=("ge", "ge", "siemens", "siemens"), *, labels=None, **columns):
    """Each case is the same chest with noise of its own, so none needs registering."""
    chest, rows = generate_thorax(size=128, slices=4), [",".join(["case,normal,low,source", *columns])]
    for number, source in enumerate(sources):
        for role, noise in (("normal", 5), ("low", 50)):
            scan = low_dose_thorax(chest, noise_hu=noise, seed=noise + number)
            ctdenoise.write(replace(scan, provenance=None), folder / f"{role}{number}.nrrd")
        label = labels[number] if labels else f"c{number}"
        rows.append(
            ",".join(
                [label, f"normal{number}.nrrd,low{number}.nrrd", source, *(each[number] for each in columns.values())]
            )
        )
    (folder / "cohort.csv").write_text("\n".join(rows), "utf-8")
    return folder / "cohort.csv"


def distances(first, second):
    return np.linalg.norm(np.subtract(first, second), axis=-1)
