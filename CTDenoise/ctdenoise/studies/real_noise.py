"""Green et al. (2018): do networks learn more from real noise than from synthetic noise?"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from ctdenoise.datasets import layout
from ctdenoise.datasets.cohort import REJECT, Case
from ctdenoise.datasets.settings import PairSettings
from ctdenoise.datasets.splits import folds, patient_key
from ctdenoise.datasets.stored import StoredCase
from ctdenoise.errors import InputError
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.reports.charts import line_charts
from ctdenoise.reports.document import Report
from ctdenoise.studies.common import CLAIM_HEADER, INPUT, REFERENCE, Study
from ctdenoise.studies.runs import Outcome, Run, baseline, picture_key
from ctdenoise.studies.settings import StudySettings
from ctdenoise.studies.statistics import Row, claim_row, estimate, estimate_text
from ctdenoise.training.recipe import Recipe

_REAL, _SYNTHETIC, _MATCHED = _ARMS = "paired", "synthetic", "matched"
_TEST = "test"
_MEASURES = {
    "psnr accepted": "PSNR at accepted patches, dB",
    "ssim accepted": "SSIM at accepted patches",
    "psnr lung": "PSNR over the lung, dB",
    "ssim lung": "SSIM over the lung",
    "s3": "S3",
}
_CHARTED = ("psnr accepted", "ssim accepted", "s3")
_CASES_SHOWN = 3


def planned_recipes(cases: Sequence[Case], settings: StudySettings) -> list[tuple[Recipe, int]]:
    _require_patients([case.patient_label for case in _pairs(cases)], settings)
    return [(settings.recipe(name), 1) for name in settings.architectures] * settings.folds * len(_ARMS)


def run_study(cases: Sequence[Case], study: Study) -> Path:
    settings, pairs = study.settings, _pairs(cases)
    base = PairSettings(preset=settings.preset, seed=settings.seed)
    arms = {_REAL: study.dataset(_REAL, pairs, base)}
    for arm, i0 in ((_SYNTHETIC, settings.i0), (_MATCHED, None)):
        usable = [case for case in pairs if case.case in {each.record.case for each in arms[_REAL]}]
        arms[arm] = study.dataset(arm, usable, replace(base, noise="synthetic", i0=i0))
    # The arms must differ in their noise alone.
    shared = set.intersection(*({case.record.case for case in own} for own in arms.values()))
    arms = {arm: [_as_one_source(case) for case in own if case.record.case in shared] for arm, own in arms.items()}
    _require_patients([case.record.patient for case in arms[_REAL]], settings, " ".join(study.failures.values()))
    split = folds((case.record.patient for case in arms[_REAL]), settings.folds, seed=settings.seed)
    runs = [
        Run(
            _name(architecture, arm, fold),
            settings.recipe(architecture),
            [case for case in arms[arm] if patient_key(case.record.patient) not in patients],
            {_TEST: [case for case in arms[_REAL] if patient_key(case.record.patient) in patients]},
            validate=False,
        )
        for (fold, patients), architecture, arm in product(enumerate(split), settings.architectures, _ARMS)
    ]
    outcomes = {
        name: baseline({_TEST: arms[_REAL]}, volume, settings)
        for name, volume in ((INPUT, layout.NOISY), (REFERENCE, layout.CLEAN))
    }
    outcomes |= study.execute(runs)
    study.write_scores(outcomes)
    return _Findings(study, arms, split, outcomes).report().write(study.folder)


def _pairs(cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.normal and case.low and case.review != REJECT]


def _require_patients(labels: list[str], settings: StudySettings, causes: str = "") -> None:
    if (count := len(set(map(patient_key, labels)))) < settings.folds:
        raise InputError(
            f"{settings.folds} folds need as many patients with a usable pair of scans, and there are {count}. "
            f"Add some, or lower `folds` in --config. {causes}".strip()
        )


def _as_one_source(case: StoredCase) -> StoredCase:
    return replace(case, record=replace(case.record, source="all"))


def _name(architecture: str, arm: str, fold: int) -> str:
    return f"{architecture}, {arm}, fold {fold + 1}"


class _Findings:
    def __init__(
        self, study: Study, arms: dict[str, list[StoredCase]], split: list[set[str]], outcomes: dict[str, Outcome]
    ) -> None:
        self._study, self._arms, self._split = study, arms, split
        self._architectures, self._cases = study.settings.architectures, arms[_REAL]
        self._methods = {name: outcomes[name] for name in (INPUT, REFERENCE)}
        for architecture, arm in product(self._architectures, _ARMS):
            own = [outcomes[name] for fold in range(len(split)) if (name := _name(architecture, arm, fold)) in outcomes]
            self._methods[f"{architecture}, {arm}"] = Outcome(
                {_TEST: [row for each in own for row in each.scores[_TEST]]},
                pictures={key: image for each in own for key, image in each.pictures.items()},
            )

    def report(self) -> Report:
        report = self._study.start_report("Training on real against synthetic noise", self._cases)
        report.text(
            f"{len(self._split)} folds by patient. Each network is trained three times: on the registered pairs "
            "(paired), on "
            f"Poisson noise with I0 = {self._study.settings.i0:g} as in the paper (synthetic), and on Poisson "
            "noise as strong "
            "as each case's own (matched). All are scored on the held-out patients' low-dose scans."
        )
        noise = [
            [case.record.case, case.record.dose_reduction, *(own[n].record.noise_hu for own in self._arms.values())]
            for n, case in enumerate(self._cases)
        ]
        report.table("cases", [["Case", "Dose reduction, %", *(f"Noise SD, {arm}, HU" for arm in _ARMS)], *noise])
        report.heading("The paper's claims")
        report.table("claims", [CLAIM_HEADER, *self._claims()])
        report.heading("Scores")
        report.text("Noise raises S3, so judge it beside the reference's own.")
        rows = [
            [
                name,
                *(
                    "" if name == REFERENCE and measure != "s3" else estimate_text(self._rows(name), measure)
                    for measure in _MEASURES
                ),
            ]
            for name in self._methods
        ]
        report.table("summary", [["", *_MEASURES.values()], *rows])
        for measure in _CHARTED:
            panels = {
                name: {arm: self._by_fold(f"{name}, {arm}", measure) for arm in _ARMS} for name in self._architectures
            }
            report.chart(
                line_charts(panels, x_label="Fold", y_label=_MEASURES[measure], marker="o"),
                f"{_MEASURES[measure]}, by fold.",
            )
        self._nodules(report)
        self._pictures(report)
        return report

    def _rows(self, method: str) -> list[Row]:
        rows = self._methods[method].scores[_TEST]
        found = ([each["michelson"] for each in row["nodules"] if each["michelson"] is not None] for row in rows)
        return [
            {**row, "michelson": sum(own) / len(own) if own else None} for row, own in zip(rows, found, strict=True)
        ]

    def _claims(self) -> list[list[str]]:
        measures = {"psnr accepted": "PSNR", "ssim accepted": "SSIM", "s3": "S3"}
        measures |= {"michelson": "nodule contrast"} if any(case.record.nodules for case in self._cases) else {}
        return [
            claim_row(
                f"{name}: paired gives a higher {label} than {arm}",
                self._rows(f"{name}, {_REAL}"),
                measure,
                over=self._rows(f"{name}, {arm}"),
            )
            for (measure, label), arm, name in product(measures.items(), (_SYNTHETIC, _MATCHED), self._architectures)
        ]

    def _by_fold(self, method: str, measure: str) -> tuple[list[str], list[float]]:
        means = [
            estimate([row for row in self._rows(method) if row["patient"] in fold], measure) for fold in self._split
        ]
        return [str(n + 1) for n in range(len(means))], [each.mean if each else float("nan") for each in means]

    def _nodules(self, report: Report) -> None:
        nodules = [(case.record.case, n) for case in self._cases for n in range(len(case.record.nodules))]
        if not nodules:
            return
        report.heading("Nodule contrast")
        report.text(
            "Michelson contrast on radial lines, and in brackets the contrast-to-noise ratio. Noise alone "
            "raises the first."
        )
        table = [["", *(f"{case}, nodule {n + 1}" for case, n in nodules)]]
        for method in self._methods:
            found = {(row["case"], n): each for row in self._rows(method) for n, each in enumerate(row["nodules"])}
            cells = (found.get(nodule, {}) for nodule in nodules)
            table.append([method, *(_contrast_text(**each) if each else "" for each in cells)])
        report.table("nodules", table)

    def _pictures(self, report: Report) -> None:
        report.heading("Zoomed comparisons")
        for case in sorted(self._cases, key=lambda case: not case.record.nodules)[:_CASES_SHOWN]:
            key = picture_key(_TEST, case)
            names = [
                [first, *(f"{name}, {arm}" for name in self._architectures)]
                for first, arm in zip((INPUT, REFERENCE, REFERENCE), _ARMS, strict=True)
            ]
            rows = [
                [
                    (name, self._study.zoomed(pictures[key], case, WINDOWS["lung"]))
                    for name in row
                    if key in (pictures := self._methods[name].pictures)
                ]
                for row in names
            ]
            report.sheet(rows, f"{case.record.case}, in the window {WINDOWS['lung']}.")


def _contrast_text(michelson: float | None, contrast_to_noise: float | None) -> str:
    if michelson is None:
        return "outside"
    return f"{michelson:.3f}" + (f" ({contrast_to_noise:.1f})" if contrast_to_noise else "")
