"""The names in a training's folder, and its history. It needs only the standard library, so Slicer can read it."""

import json
from pathlib import Path
from statistics import fmean
from typing import Any

MODEL, CHECKPOINT, HISTORY, CURVES, TENSORBOARD = (
    "model.safetensors",
    "checkpoint.pt",
    "history.json",
    "curves.png",
    "tensorboard",
)

Entry = dict[str, Any]
"""`step`, the mean training `loss` since the last entry, and `validation` scores by source."""


def read_history(folder: Path) -> list[Entry]:
    return list(json.loads((folder / HISTORY).read_bytes())) if (folder / HISTORY).exists() else []


def mean_score(entry: Entry, name: str) -> float:
    return fmean(scores[name] for scores in entry["validation"].values())


def best_entry(history: list[Entry]) -> Entry:
    """By the validation loss, which leaves the critic out; with no validation, the latest."""
    return min(reversed(history), key=lambda entry: mean_score(entry, "loss") if entry["validation"] else 0)
