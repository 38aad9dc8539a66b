"""Training a model from datasets."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from ctdenoise.errors import InputError
from ctdenoise.extras import require
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.inference.devices import choose_device
from ctdenoise.models.catalog import DEFAULT_MODEL, find_model
from ctdenoise.models.model import Model, load_model
from ctdenoise.output import STAGING_SUFFIX, check_output
from ctdenoise.progress import Progress, silent
from ctdenoise.training import files
from ctdenoise.training.checkpoint import load_checkpoint
from ctdenoise.training.data import TrainingData
from ctdenoise.training.from_datasets import open_datasets, training_data
from ctdenoise.training.loop import seconds_a_step, train
from ctdenoise.training.processes import Place, joined
from ctdenoise.training.recipe import FINE_TUNING_RATE, SELF_SUPERVISED_STEPS, Recipe, make_recipe
from ctdenoise.training.trainer import Trainer
from ctdenoise.training.validation import WINDOW
from ctdenoise.workflows.adapt import adaptation_data

_OWN_FILES = (files.CHECKPOINT, files.MODEL, files.HISTORY, files.PATIENTS, files.CURVES, files.TENSORBOARD)


@dataclass(frozen=True)
class TrainingRequest:
    datasets: Sequence[Path]
    settings: dict[str, Any] = field(default_factory=dict)
    """Keys of the recipe that differ from the architecture's own."""
    start: str | None = None
    """The model to fine-tune."""
    vgg: str | None = None
    device: str = "auto"
    sources: Sequence[str] = ()
    """By default, all that the datasets hold."""
    self_supervised: bool = False
    """Adapt a model to low-dose scans alone. `datasets` may then be scans too."""
    reading: dict[str, Any] = field(default_factory=dict)
    """`read_scan`'s options for such scans."""


def train_model(
    request: TrainingRequest,
    folder: Path,
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    for module in ("matplotlib", "tensorboard"):
        require(module, package=module, purpose="Training")
    from ctdenoise.training.monitor import Monitor

    state = load_checkpoint(folder) if resume else None
    if state:
        known = {each.name for each in fields(Recipe)}
        request = replace(request, settings={k: v for k, v in state["recipe"].items() if k in known} | request.settings)
    else:
        _check_folder(folder, request, resume=resume, overwrite=overwrite)
    with joined(choose_device(request.device)) as place, closing(Monitor(folder)) as monitor:
        recipe, data, start = _prepare(request, place, progress)
        trainer = Trainer(recipe, data, place, start=start, vgg=request.vgg)
        if overwrite and not state and place.rank == 0:
            shutil.rmtree(folder / files.TENSORBOARD, ignore_errors=True)
            for name in _OWN_FILES:
                (folder / name).unlink(missing_ok=True)
        history = train(trainer, folder, on_validation=monitor, progress=progress)
    best = files.best_entry(history) if history else {"step": 0, "validation": {}}
    return {
        "model": str(folder / files.MODEL),
        "architecture": recipe.architecture,
        "device": place.device.type,
        "steps": recipe.steps,
        "best_step": best["step"],
        "validation": best["validation"],
        "window": list(WINDOW),
        "notes": data.notes,
    }


def estimate_training(request: TrainingRequest) -> dict[str, Any]:
    place = Place(choose_device(request.device))
    recipe, data, start = _prepare(request, place)
    seconds = seconds_a_step(Trainer(recipe, data, place, start=start, vgg=request.vgg))
    return {"device": place.device.type, "steps": recipe.steps, "seconds": seconds * recipe.steps, "notes": data.notes}


def _check_folder(folder: Path, request: TrainingRequest, *, resume: bool, overwrite: bool) -> None:
    """A run that was killed before its first checkpoint leaves little, and --resume starts it again."""
    found = (
        {each.name for each in folder.glob("*") if not each.name.endswith(STAGING_SUFFIX)} if folder.is_dir() else set()
    )
    if files.CHECKPOINT in found and not overwrite:
        raise InputError(f"{folder} holds a training. Pass --resume to go on with it, or --overwrite to start again.")
    is_unfinished = not found or (
        resume and files.HISTORY in found and found <= set(_OWN_FILES) and len(files.read_history(folder)) == 1
    )
    inputs = [*filter(Path.exists, request.datasets), *([find_model(request.start)] if request.start else [])]
    check_output(folder, folder=True, overwrite=overwrite or is_unfinished, inputs=inputs)


def _prepare(
    request: TrainingRequest, place: Place, progress: Progress = silent
) -> tuple[Recipe, TrainingData, Model | None]:
    settings, name = dict(request.settings), request.start or (DEFAULT_MODEL if request.self_supervised else None)
    start = load_model(name) if name else None
    architecture = settings.pop("architecture", start.info.architecture if start else "swift")
    if start:
        if architecture != start.info.architecture:
            raise InputError(f"The model '{start.name}' is a {start.info.architecture}, not a {architecture}.")
        settings = _fine_tuning(start) | settings
    if start and request.self_supervised:
        recipe = make_recipe(architecture, **{"steps": SELF_SUPERVISED_STEPS} | settings)
        teacher = Denoiser(start, place.device)
        data = adaptation_data(
            request.datasets,
            teacher,
            patch=recipe.patch,
            sources=request.sources,
            reading=request.reading,
            progress=progress,
        )
        parts = {key: value for key, value in start.info.tested_on.items() if key == "body_parts"}
        return recipe, replace(data, tested_on=data.tested_on | parts), start
    recipe = make_recipe(architecture, **settings)
    return recipe, training_data(open_datasets(request.datasets), recipe, sources=request.sources), start


def _fine_tuning(start: Model) -> dict[str, Any]:
    scaling = start.info.scaling
    return {
        "network": start.info.options,
        "hu_offset": scaling.offset,
        "hu_scale": scaling.scale,
        "hu_range": [] if scaling.low is None else [scaling.low, scaling.high],
        "learning_rate": FINE_TUNING_RATE * make_recipe(start.info.architecture).learning_rate,
    }
