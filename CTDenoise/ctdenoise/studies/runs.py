"""One training of a study with its scores, kept in a folder of its own so that the study resumes."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctdenoise.cluster import Failure, run_jobs
from ctdenoise.datasets import layout
from ctdenoise.datasets.stored import StoredCase
from ctdenoise.fingerprint import fingerprint
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.inference.devices import choose_device
from ctdenoise.models.model import load_model
from ctdenoise.models.suitability import source_called
from ctdenoise.networks import has_source_branches
from ctdenoise.output import staged_file, write_json
from ctdenoise.progress import Progress
from ctdenoise.studies.scoring import score_case, shown_place
from ctdenoise.studies.settings import StudySettings
from ctdenoise.training import files
from ctdenoise.training.data import TrainingData
from ctdenoise.training.from_datasets import training_data
from ctdenoise.training.loop import seconds_a_step, train
from ctdenoise.training.processes import Place
from ctdenoise.training.recipe import Recipe
from ctdenoise.training.trainer import Trainer

_RESULT, _PICTURES = "result.json", "pictures.npz"
_TIMED_BATCH = 4

Tests = dict[str, list[StoredCase]]
"""Cases by the condition that they stand for."""


@dataclass(frozen=True)
class Run:
    name: str
    recipe: Recipe
    cases: Sequence[StoredCase]
    tests: Tests
    validate: bool = True


@dataclass(frozen=True)
class Outcome:
    scores: dict[str, list[dict[str, Any]]]
    """For each condition, a row for each case that has a reference."""
    parameters: int = 0
    seconds_a_slice: float = 0.0
    history: list[files.Entry] = field(default_factory=list)
    pictures: dict[str, NDArray] = field(default_factory=dict)
    """Each test case's shown slice, by `picture_key`."""


def picture_key(condition: str, case: StoredCase) -> str:
    return layout.folder_name(f"{condition} {case.record.case}")


def baseline(tests: Tests, volume: str, settings: StudySettings) -> Outcome:
    """The scores of a stored volume itself."""
    return _evaluate(
        {name: [case for case in cases if (case.folder / volume).exists()] for name, cases in tests.items()},
        lambda case, index: case.load(volume)[index],
        settings,
    )


def execute(
    runs: Sequence[Run],
    folder: Path,
    settings: StudySettings,
    *,
    device: str,
    scheduler: str | None,
    progress: Progress,
) -> tuple[dict[str, Outcome], dict[str, str]]:
    """The outcomes and the failures, by the runs' names."""
    work = partial(_execute, study=folder.absolute(), settings=settings, device=device)
    ended = {
        run.name: result
        for run, result in run_jobs(work, runs, stage="Training and scoring", scheduler=scheduler, progress=progress)
    }
    return (
        {run.name: result for run in runs if isinstance(result := ended[run.name], Outcome)},
        {name: result.message for name, result in ended.items() if isinstance(result, Failure)},
    )


def estimate_seconds(recipes: Sequence[tuple[Recipe, int]], settings: StudySettings, device: str) -> float:
    """The training time of these recipes, each with its number of sources, from a few steps on random patches."""
    place, rates, total = Place(choose_device(device)), {}, 0.0
    for recipe, sources in recipes:
        if recipe.architecture not in rates:
            # A processor's time grows with the batch, and a full one could take minutes.
            batch = min(recipe.batch, _TIMED_BATCH) if place.device.type == "cpu" else recipe.batch
            data = TrainingData({"random": _RandomPairs()}, {}, "")
            trainer = Trainer(replace(recipe, batch=batch), data, place, vgg=settings.vgg or None)
            rates[recipe.architecture] = seconds_a_step(trainer) / batch
        branches = sources if has_source_branches(recipe.architecture) else 1
        total += rates[recipe.architecture] * recipe.batch * branches * recipe.steps
    return total


class _RandomPairs:
    def draw(self, count: int, size: int, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        noisy, clean = rng.normal(0, 50, (2, count, 1, size, size)).astype(np.float32)
        return noisy, clean


def _execute(run: Run, progress: Progress, *, study: Path, settings: StudySettings, device: str) -> Outcome:
    # What a run depends on is in its folder's name, so a changed study never picks up a stale one.
    data = [[case.record.key, case.record.patient] for case in run.cases]
    folder = (
        study
        / "runs"
        / f"{layout.folder_name(run.name)}-{fingerprint([], [asdict(run.recipe), data, settings.vgg])[:8]}"
    )
    tests = {name: [[case.record.key, case.record.patient] for case in cases] for name, cases in run.tests.items()}
    key = fingerprint([], [tests, settings.window, settings.slices, settings.nodule_radius])
    if not (folder / _RESULT).exists() or json.loads((folder / _RESULT).read_bytes())["key"] != key:
        place = Place(choose_device(device))
        trainer = Trainer(
            run.recipe, training_data(run.cases, run.recipe, validate=run.validate), place, vgg=settings.vgg or None
        )
        history = train(trainer, folder, progress=progress)
        outcome = replace(
            _test(Denoiser(load_model(folder / files.MODEL), place.device), run.tests, settings), history=history
        )
        with staged_file(folder / _PICTURES) as staged:
            np.savez(staged, **outcome.pictures)  # type: ignore[arg-type]
        write_json({"key": key, "outcome": asdict(replace(outcome, pictures={}))}, folder / _RESULT)
    with np.load(folder / _PICTURES) as pictures:
        return replace(Outcome(**json.loads((folder / _RESULT).read_bytes())["outcome"]), pictures=dict(pictures))


def _test(denoiser: Denoiser, tests: Tests, settings: StudySettings) -> Outcome:
    model, times = denoiser.model, []

    def denoised(case: StoredCase, index: int) -> NDArray:
        source = source_called(model.info, case.record.source)
        started = time.perf_counter()
        result = next(denoiser.stream(case.load(layout.NOISY), source, slabs=case.slabs[[index]]))
        times.append(time.perf_counter() - started)
        return result

    outcome = _evaluate(tests, denoised, settings)
    return replace(
        outcome, parameters=sum(each.numel() for each in model.network.parameters()), seconds_a_slice=median(times)
    )


def _evaluate(tests: Tests, make: Any, settings: StudySettings) -> Outcome:
    outcome = Outcome({condition: [] for condition in tests})
    for condition, cases in tests.items():
        for case in cases:
            slice_of = lru_cache(8)(partial(make, case))
            outcome.pictures[picture_key(condition, case)] = np.rint(slice_of(shown_place(case, settings)[0])).astype(
                np.int16
            )
            if case.record.patches:
                outcome.scores[condition].append(score_case(case, slice_of, settings))
    return outcome
