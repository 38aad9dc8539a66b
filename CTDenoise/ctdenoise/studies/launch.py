"""Starting either study."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ctdenoise.datasets.cohort import Case
from ctdenoise.errors import InputError
from ctdenoise.fingerprint import fingerprint
from ctdenoise.output import check_output, write_json
from ctdenoise.studies import multi_source, real_noise
from ctdenoise.studies.common import Study
from ctdenoise.studies.runs import estimate_seconds
from ctdenoise.studies.settings import MULTI_SOURCE, REAL_NOISE

_STUDIES = {REAL_NOISE: real_noise, MULTI_SOURCE: multi_source}
_RECORD = "study.json"


def check_folder(study: Study, cases: Sequence[Case], *, overwrite: bool) -> None:
    path = study.folder / _RECORD
    if not path.exists():
        scans = [scan for case in cases for scan in (case.normal, case.low) if scan and scan.exists()]
        check_output(study.folder, folder=True, overwrite=overwrite, inputs=scans)
    elif not overwrite and json.loads(path.read_bytes())["key"] != _record(study)["key"]:
        raise InputError(
            f"{study.folder} holds a study with other settings. Pass --overwrite; what still holds is reused."
        )


def estimate(study: Study, cases: Sequence[Case]) -> tuple[int, float]:
    """The number of trainings, and their seconds in all."""
    recipes = _STUDIES[study.settings.study].planned_recipes(cases, study.settings)
    study.progress("Estimating the cost", 0, 0)
    return len(recipes), estimate_seconds(recipes, study.settings, study.device)


def run(study: Study, cases: Sequence[Case]) -> Path:
    write_json(_record(study), study.folder / _RECORD)
    return Path(_STUDIES[study.settings.study].run_study(cases, study))


def _record(study: Study) -> dict[str, object]:
    settings = asdict(study.settings)
    key = fingerprint([], settings)
    del settings["vgg"]  # It may be a path.
    return {"key": key, "settings": settings}
