"""Dividing cases by patient, so that nobody is on both sides."""

import hashlib
from collections.abc import Iterable, Sequence

from ctdenoise.datasets.layout import CaseRecord

_VALIDATION_SHARE = 0.15


def patient_key(label: str) -> str:
    return " ".join(label.casefold().split())


def shuffled(patients: Iterable[str], seed: int) -> list[str]:
    """In an order that depends on neither the cohort's rows nor who else is in it."""
    return sorted(set(map(patient_key, patients)), key=lambda each: hashlib.sha256(f"{seed} {each}".encode()).digest())


def held_out(records: Sequence[CaseRecord], *, seed: int, share: float = _VALIDATION_SHARE) -> set[str]:
    """About this share of each source's patients, and at least one, while every source keeps one to train on."""
    by_source: dict[str, set[str]] = {}
    for record in records:
        by_source.setdefault(record.source.casefold(), set()).add(patient_key(record.patient))
    chosen: set[str] = set()
    for _, patients in sorted(by_source.items()):
        for patient in shuffled(patients, seed):
            is_needed = len(patients & chosen) < max(round(share * len(patients)), 1)
            if is_needed and all(each - chosen - {patient} for each in by_source.values()):
                chosen.add(patient)
    return chosen


def folds(patients: Iterable[str], count: int, *, seed: int) -> list[set[str]]:
    order = shuffled(patients, seed)
    return [set(order[index::count]) for index in range(count)]
