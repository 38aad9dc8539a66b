"""A dataset's folder and its index. It needs only the standard library, so Slicer can read it."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctdenoise.errors import InputError

FORMAT_VERSION = 1
INDEX, SUMMARY, CASE_RECORD = "dataset.json", "summary.csv", "case.json"
NOISY, CLEAN, ACCEPTED, SAMPLES = "noisy.npy", "clean.npy", "accepted.npy", "samples.png"
UNKNOWN_SOURCE = "unknown"


@dataclass(frozen=True)
class CaseRecord:
    case: str
    patient: str
    source: str
    noise: str
    """`real`, `simulated`, or `unpaired` for a low-dose scan alone."""
    patches: int
    affine: list[list[float]]
    """Of the stored slices."""
    slice_mm: float
    noise_hu: float | None
    """The noisy volume's SD in uniform tissue."""
    accepted: dict[str, float | None] = field(default_factory=dict)
    dose_reduction: float | None = None
    nodules: list[list[float]] = field(default_factory=list)
    """Their centres on the stored slices, in LPS mm."""
    notes: list[str] = field(default_factory=list)
    key: str = ""
    """The fingerprint of what it was built from."""


def case_folder(dataset: Path, label: str) -> Path:
    return dataset / "cases" / folder_name(label)


def registration_folder(dataset: Path, label: str) -> Path:
    return dataset / "registrations" / folder_name(label)


def folder_name(label: str) -> str:
    """Safe on any file system, and different for any two labels."""
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '_', label)[:32]}-{hashlib.sha256(label.encode()).hexdigest()[:6]}"


def read_index(dataset: Path) -> dict[str, Any]:
    """`settings`, and a `CaseRecord` for each of the `cases`."""
    try:
        index = json.loads((dataset / INDEX).read_bytes())
        if index["format_version"] <= FORMAT_VERSION:
            return {**index, "cases": [CaseRecord(**case) for case in index["cases"]]}
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(f"{dataset} is not a dataset: it has no {INDEX}. Make one with `ctdenoise pairs`.") from error
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{dataset / INDEX} is damaged ({error}).") from error
    raise InputError(
        f"{dataset} has dataset format {index['format_version']}, newer than this release reads. Update CTDenoise."
    )
