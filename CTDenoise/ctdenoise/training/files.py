"""The names in a training's folder, and its history. It needs only the standard library, so Slicer can read it."""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

MODEL = "model.safetensors"
CHECKPOINT = "checkpoint.pt"
HISTORY = "history.json"
PATIENTS = "patients.json"
CURVES = "curves.png"
TENSORBOARD = "tensorboard"

Entry = dict[str, Any]
"""`step`, the mean training `loss` since the last entry, and `validation` scores by source."""


def read_history(folder: Path) -> list[Entry]:
    return _read_list(folder / HISTORY)


def read_patients(folder: Path) -> list[str]:
    """Those that the training learnt from."""
    return _read_list(folder / PATIENTS)


def _read_list(path: Path) -> list[Any]:
    return list(json.loads(path.read_bytes())) if path.exists() else []


def mean_score(entry: Entry, name: str) -> float:
    return fmean(scores[name] for scores in entry["validation"].values())


def best_entry(history: list[Entry]) -> Entry:
    """By the validation loss, which leaves the critic out; with no validation, the latest."""
    return min(reversed(history), key=lambda entry: mean_score(entry, "loss") if entry["validation"] else 0)
