"""MDFTN (2024): does one network with a branch for each vendor beat networks that mix them?"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ctdenoise.datasets import layout
from ctdenoise.datasets.cohort import Case
from ctdenoise.datasets.settings import PairSettings
from ctdenoise.datasets.splits import held_out, patient_key
from ctdenoise.datasets.stored import StoredCase
from ctdenoise.errors import InputError
from ctdenoise.networks import has_source_branches
from ctdenoise.studies.common import INPUT, REFERENCE, Study
from ctdenoise.studies.multi_source_report import (
    ABLATIONS,
    MDFTN,
    RED_CNN_DFTM,
    TEST,
    UNPAIRED,
    Findings,
    dose_name,
    lambda_name,
    single_name,
    unseen_name,
)
from ctdenoise.studies.runs import Run, Tests, baseline
from ctdenoise.studies.settings import StudySettings
from ctdenoise.training.from_datasets import by_source
from ctdenoise.training.recipe import Recipe

_TEST_SHARE = 0.1
_UNPAIRED_SHOWN = 4


def planned_recipes(cases: Sequence[Case], settings: StudySettings) -> list[tuple[Recipe, int]]:
    """Sources that only the scans' headers name are not known yet, and count as the paper's three."""
    if unknown := set(map(patient_key, settings.test_patients)) - {patient_key(case.patient_label) for case in cases}:
        raise InputError(f"The test patient '{min(unknown)}' is not in the cohort.")
    named = {case.source.casefold() for case in cases if case.normal}
    sources = sorted(named) if all(named) else ["a", "b", "c"]
    _require_sources(sources)
    return [(recipe, len(own)) for recipe, own in _plan(settings, sources, sources[-1]).values()]


def run_study(cases: Sequence[Case], study: Study) -> Path:
    settings = study.settings
    stored = study.dataset("main", cases, PairSettings(preset=settings.preset, dose=settings.dose, seed=settings.seed))
    paired = [case for case in stored if case.record.patches]
    testing = set(map(patient_key, settings.test_patients)) or held_out(
        [each.record for each in paired], seed=settings.seed, share=_TEST_SHARE
    )
    test = [case for case in paired if patient_key(case.record.patient) in testing]
    training = {name.casefold(): own for name, own in by_source([case for case in paired if case not in test]).items()}
    _require_sources(list(training), " ".join(study.failures.values()))
    if not test:
        raise InputError("No patient is left to test on. At least one source needs two.")
    tested = sorted({case.record.source.casefold() for case in test})
    unseen = settings.unseen_source.casefold() or tested[-1]
    if unseen not in tested:
        raise InputError(
            f"The unseen_source '{settings.unseen_source}' has no test patient. Choose from: {', '.join(tested)}."
        )
    tests = _tests(cases, study, test) | {
        UNPAIRED: [case for case in stored if not case.record.patches][:_UNPAIRED_SHOWN]
    }
    compared, runs = (MDFTN, *settings.architectures), []
    for name, (recipe, sources) in _plan(settings, list(training), unseen).items():
        is_unseen = name in (unseen_name(each) for each in compared)
        own = [case for case in test if case.record.source.casefold() in ([unseen] if is_unseen else sources)]
        if own:
            runs.append(
                Run(
                    name,
                    recipe,
                    [case for each in sources for case in training[each]],
                    tests if name in compared else {TEST: own},
                )
            )
    outcomes = {
        name: baseline(tests, volume, settings) for name, volume in ((INPUT, layout.NOISY), (REFERENCE, layout.CLEAN))
    }
    outcomes |= study.execute(runs)
    study.write_scores(outcomes)
    return Findings(study, paired, tests, unseen, outcomes).report().write(study.folder)


def _require_sources(sources: list[str], causes: str = "") -> None:
    if len(sources) < 2:
        raise InputError(
            (
                f"This study needs two sources to train on, and has {len(sources)}. Fill the `source` column. {causes}"
            ).strip()
        )


def _tests(cases: Sequence[Case], study: Study, test: list[StoredCase]) -> Tests:
    labels, tests = {case.record.case for case in test}, {TEST: test}
    for dose in study.settings.unseen_doses:
        noise = PairSettings(noise="synthetic", dose=dose, seed=study.settings.seed + 1)
        tests[dose_name(dose)] = study.dataset(f"dose-{dose:g}", [case for case in cases if case.case in labels], noise)
    return tests


def _plan(settings: StudySettings, sources: list[str], unseen: str) -> dict[str, tuple[Recipe, list[str]]]:
    """Each run's recipe and the sources that it trains on."""

    def planned(architecture: str, own: list[str], **network: object) -> tuple[Recipe, list[str]]:
        recipe = settings.recipe(architecture, **network)
        # One batch size for all means as many patches a step, whether or not there are branches.
        if has_source_branches(architecture) and "batch" in settings.training:
            recipe = replace(recipe, batch=max(recipe.batch // len(own), 2))
        return recipe, own

    compared, seen = (MDFTN, *settings.architectures), [source for source in sources if source != unseen]
    plan = {name: planned(name, sources) for name in (*compared, "red-cnn", RED_CNN_DFTM)}
    plan |= {name: planned(MDFTN, sources, **network) for name, network in ABLATIONS.items()}
    plan |= {single_name(source): planned(MDFTN, [source]) for source in sources}
    plan |= {unseen_name(name): planned(name, seen) for name in compared}
    full = plan[MDFTN][0]
    for weight in settings.lambdas:
        if weight != full.loss.get("ssim"):
            plan[lambda_name(weight)] = replace(full, loss={**full.loss, "ssim": weight}), sources
    return plan
