"""The one training loop."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from ctdenoise.errors import InputError
from ctdenoise.models.model import save_model
from ctdenoise.output import write_json
from ctdenoise.progress import Progress, silent
from ctdenoise.threads import map_in_threads
from ctdenoise.training import files
from ctdenoise.training.checkpoint import load_checkpoint, save_checkpoint
from ctdenoise.training.files import Entry
from ctdenoise.training.recipe import Recipe
from ctdenoise.training.trainer import Trainer
from ctdenoise.training.validation import validate

_CHECKPOINT_SECONDS = 60
_SHORTEST_INTERVAL = 10
_VALIDATION_PATCHES = (8, 256)


@dataclass
class _Record:
    validation_patches: int
    step: int = 0
    losses: list[float] = field(default_factory=list)
    history: list[Entry] = field(default_factory=list)


def train(
    trainer: Trainer,
    folder: Path,
    *,
    on_validation: Callable[[list[Entry]], object] = len,
    progress: Progress = silent,
) -> list[Entry]:
    """Train, or go on from the checkpoint in `folder`. The model that validated best is saved there."""
    recipe, leads = trainer.recipe, trainer.place.rank == 0
    record, stops, saved = _restore(trainer, folder), _validation_steps(recipe), time.monotonic()
    steps, stage = range(record.step, recipe.steps), f"Training on {trainer.place.device.type}"
    for step, batches in zip(steps, map_in_threads(trainer.batches, steps), strict=True):
        if leads:
            progress(stage, step, recipe.steps)
        record.losses.append(trainer.step(step, batches))
        record.step = step + 1
        if leads and record.step in stops:
            _validate(trainer, record, folder)
            on_validation(record.history)
        if leads and (record.step in stops or time.monotonic() - saved > _CHECKPOINT_SECONDS):
            save_checkpoint({**_identity(trainer), "trainer": trainer.state_dict(), "record": asdict(record)}, folder)
            saved = time.monotonic()
    if leads:
        progress(stage, recipe.steps, recipe.steps)
    return record.history


def seconds_a_step(trainer: Trainer) -> float:
    """Times real steps, after one to warm up unless that alone is slow. It changes the weights."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 3:
        started = time.perf_counter()
        trainer.step(0, trainer.batches(len(times)))
        times.append(time.perf_counter() - started)
    return min(times)


def _validation_steps(recipe: Recipe) -> set[int]:
    """Closer together at first, so that a long run soon shows a curve."""
    interval = max(recipe.steps // recipe.validations, _SHORTEST_INTERVAL)
    early = (interval >> halvings for halvings in range(1, 12) if interval >> halvings >= 5 * _SHORTEST_INTERVAL)
    return {*early, *range(interval, recipe.steps, interval), recipe.steps}


def _validate(trainer: Trainer, record: _Record, folder: Path) -> None:
    entry = {
        "step": record.step,
        "loss": fmean(record.losses),
        "validation": validate(trainer, record.validation_patches),
    }
    record.history.append(entry)
    record.losses.clear()
    if files.best_entry(record.history) is entry:
        save_model(trainer.model, folder / files.MODEL)
    write_json(trainer.data.patients, folder / files.PATIENTS)
    write_json(record.history, folder / files.HISTORY)


def _identity(trainer: Trainer) -> dict[str, Any]:
    return {"recipe": trainer.model.info.recipe, "data": trainer.data.key}


def _restore(trainer: Trainer, folder: Path) -> _Record:
    recipe, state = trainer.recipe, load_checkpoint(folder)
    if state is None:
        fewest, most = _VALIDATION_PATCHES
        # About a tenth of the time goes to validation at most.
        affordable = max(recipe.steps // recipe.validations, _SHORTEST_INTERVAL) * recipe.batch // 4
        return _Record(max(min(affordable, most, recipe.steps * recipe.batch // 4), fewest))
    if state["data"] != trainer.data.key:
        raise InputError(f"The training in {folder} used other data. To go on from its model, use --from.")
    before, now = state["recipe"], trainer.model.info.recipe
    for key in sorted(now.keys() & before.keys() - {"steps"}):
        if before[key] != now[key]:
            raise InputError(
                f"The training in {folder} has {key} = {before[key]!r}, and cannot resume with {now[key]!r}."
            )
    now.update({key: before[key] for key in before.keys() - now.keys()})
    trainer.load_state_dict(state["trainer"])
    return _Record(**state["record"])
