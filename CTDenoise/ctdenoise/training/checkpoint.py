"""All that a stopped training needs to go on exactly."""

from pathlib import Path
from typing import Any

import torch

from ctdenoise.errors import InputError
from ctdenoise.output import staged_file
from ctdenoise.training.files import CHECKPOINT

FORMAT_VERSION = 1


def save_checkpoint(state: dict[str, Any], folder: Path) -> None:
    with staged_file(folder / CHECKPOINT) as staged:
        torch.save({"format_version": FORMAT_VERSION, **state}, staged)


def load_checkpoint(folder: Path) -> dict[str, Any] | None:
    path = folder / CHECKPOINT
    if not path.exists():
        return None
    try:
        state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
        if state["format_version"] <= FORMAT_VERSION:
            return state
    except Exception as error:  # torch raises all kinds on a broken file.
        raise InputError(f"{path} is damaged, or not a CTDenoise checkpoint.") from error
    raise InputError(f"{path} is from a newer release. Update CTDenoise.")
