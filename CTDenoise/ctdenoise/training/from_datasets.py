"""Stored cases as a training's data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ctdenoise.datasets.layout import UNKNOWN_SOURCE
from ctdenoise.datasets.splits import held_out, patient_key
from ctdenoise.datasets.stored import StoredCase, StoredPairs, open_dataset
from ctdenoise.errors import InputError
from ctdenoise.fingerprint import fingerprint
from ctdenoise.training.data import Pairs, TrainingData, measured_ranges
from ctdenoise.training.recipe import Recipe

_SPLIT_SEED = 0
"""Fixed, so that trainings with different seeds are validated on the same patients."""


def open_datasets(folders: Sequence[Path]) -> list[StoredCase]:
    """Among several datasets, one that names no source is a source of its own."""
    cases = []
    for number, folder in enumerate(folders, start=1):
        for case in open_dataset(folder):
            is_nameless = case.record.source == UNKNOWN_SOURCE and len(folders) > 1
            cases.append(
                replace(case, record=replace(case.record, source=f"dataset-{number}")) if is_nameless else case
            )
    return cases


def by_source(cases: Sequence[StoredCase]) -> dict[str, list[StoredCase]]:
    spellings = {case.record.source.casefold(): case.record.source for case in reversed(cases)}
    return {
        spelling: [case for case in cases if case.record.source.casefold() == key]
        for key, spelling in sorted(spellings.items())
    }


def cases_of(cases: Sequence[StoredCase], sources: Sequence[str]) -> list[StoredCase]:
    """Those of the named sources, or all."""
    known = by_source(cases)
    for source in sources:
        if source.casefold() not in map(str.casefold, known):
            raise InputError(f"The datasets have no source '{source}'. They have: {', '.join(known)}.")
    return [case for case in cases if not sources or case.record.source.casefold() in map(str.casefold, sources)]


def validation_patients(cases: Sequence[StoredCase]) -> set[str]:
    return held_out([case.record for case in cases], seed=_SPLIT_SEED)


def training_data(
    cases: Sequence[StoredCase], recipe: Recipe, *, sources: Sequence[str] = (), validate: bool = True
) -> TrainingData:
    """From the named sources, or all. Who is held out does not depend on that choice."""
    cases = [case for case in cases if case.record.patches]
    if not cases:
        raise InputError(
            "The datasets hold no patch pairs. Their cases need a normal-dose scan; or pass --self-supervised."
        )
    validating, cases = validation_patients(cases) if validate else set(), cases_of(cases, sources)
    training: dict[str, Pairs] = {}
    validation: dict[str, Pairs] = {}
    notes = []
    for source, own in by_source(cases).items():
        kept, unseen = (
            StoredPairs(
                [case for case in own if (patient_key(case.record.patient) in validating) == wanted],
                recipe.patch,
                neighbours=recipe.neighbours,
            )
            for wanted in (False, True)
        )
        if not len(kept):
            raise InputError(
                f"The source '{source}' has no accepted area of {recipe.patch} pixels. Lower the recipe's patch."
            )
        training[source] = kept
        if len(unseen):
            validation[source] = unseen
        else:
            notes.append(f"The source '{source}' has no patient to spare, so it trains without validation.")
    records = [case.record for case in cases]
    patients = sorted({patient_key(record.patient) for record in records} - validating)
    noises = " and ".join(sorted({record.noise for record in records}))
    return TrainingData(
        training,
        validation,
        origin=f"trained on {noises} noise from {len(patients)} patient{'s' * (len(patients) > 1)}",
        patients=patients,
        tested_on=measured_ranges(
            noise_hu=[record.noise_hu for record in records if record.noise_hu],
            slice_mm=[record.slice_mm for record in records],
        ),
        notes=notes,
        key=fingerprint([], [(each.case, each.patient, each.source, each.patches, each.noise_hu) for each in records]),
    )
