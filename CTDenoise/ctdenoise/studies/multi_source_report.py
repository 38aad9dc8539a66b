"""The multi-source study's tables and figures."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import torch

from ctdenoise.datasets.stored import StoredCase
from ctdenoise.networks import build_network, has_source_branches
from ctdenoise.quality.windows import WINDOWS, Window
from ctdenoise.reports.charts import line_charts
from ctdenoise.reports.document import Report
from ctdenoise.studies.common import CLAIM_HEADER, INPUT, REFERENCE, Study
from ctdenoise.studies.runs import Outcome, Tests, picture_key
from ctdenoise.studies.statistics import Row, claim_row, estimate_text

MDFTN, RED_CNN_DFTM = "mdftn", "red-cnn-dftm"
TEST, UNPAIRED = "test", "unpaired"
ABLATIONS: dict[str, dict[str, object]] = {"mdftn without FTM": {"ftms": 0}, "mdftn without SEKG": {"sekg": False}}
_SINGLE = "mdftn on one source"
_MEASURES = {"psnr whole": "PSNR, dB", "ssim whole": "SSIM", "rmse whole": "RMSE, HU"}
_PSNR = "psnr whole"
_DIFFERENCES = Window(-100, 100)


def dose_name(dose: float) -> str:
    return f"dose {dose:g}"


def lambda_name(weight: float) -> str:
    return f"mdftn, lambda {weight:g}"


def single_name(source: str) -> str:
    return f"{_SINGLE}: {source}"


def unseen_name(architecture: str) -> str:
    return f"{architecture}, source unseen"


class Findings:
    def __init__(
        self, study: Study, cases: Sequence[StoredCase], tests: Tests, unseen: str, outcomes: dict[str, Outcome]
    ) -> None:
        self._study, self._cases, self._tests, self._unseen = study, cases, tests, unseen
        self._sources = sorted({case.record.source.casefold() for case in tests[TEST]})
        singles = [outcomes[name].scores[TEST] for name in map(single_name, self._sources) if name in outcomes]
        self._outcomes = {**outcomes, _SINGLE: Outcome({TEST: [row for rows in singles for row in rows]})}
        self._compared = [name for name in (*study.settings.architectures, MDFTN) if name in outcomes]
        self._own_lambda = lambda_name(study.settings.recipe(MDFTN).loss.get("ssim", 0))
        self._lambdas = list(map(lambda_name, study.settings.lambdas))

    def report(self) -> Report:
        report, settings = (
            self._study.start_report("One network for several sources", self._cases),
            self._study.settings,
        )
        counts = (
            f"{len({row['patient'] for row in self._rows(INPUT, source=each)})} of {each}" for each in self._sources
        )
        report.text(
            f"Test patients: {', '.join(counts)}. Every network sees one scan at a time, and all of each slice "
            "is scored."
        )
        report.heading("The paper's claims")
        report.table("claims", [CLAIM_HEADER, *self._claims()])
        self._section(report, "Comparison", [INPUT, *self._compared])
        report.heading("Size and speed")
        rows = [
            [name, self._published(name), self._outcomes[name].parameters, self._outcomes[name].seconds_a_slice]
            for name in self._compared
        ]
        report.table("size", [["", "Parameters as published", "Parameters here", "Seconds a slice here"], *rows])
        for dose in settings.unseen_doses:
            self._section(
                report, f"Unseen noise level: simulated {dose_name(dose)}", [INPUT, *self._compared], dose_name(dose)
            )
        report.heading("An unseen source")
        report.text(f"Trained again without {self._unseen}, and tested on it. MDFTN averages its other branches.")
        rows = [
            [name, *(estimate_text(self._rows(name, source=self._unseen), each) for each in _MEASURES)]
            for name in (INPUT, *map(unseen_name, self._compared))
        ]
        report.table("unseen source", [["", *_MEASURES.values()], *rows])
        self._section(report, "Ablations", [_SINGLE, *ABLATIONS, MDFTN])
        self._section(report, "RED-CNN with and without the DFTM", ["red-cnn", RED_CNN_DFTM])
        self._section(report, "The weight of the SSIM loss", self._lambdas)
        self._convergence(report)
        self._pictures(report)
        return report

    def _rows(self, name: str, condition: str = TEST, *, source: str | None = None) -> list[Row]:
        outcome = self._outcomes.get(MDFTN if name == self._own_lambda else name)
        return [
            row for row in (outcome.scores.get(condition, []) if outcome else []) if source in (None, row["source"])
        ]

    def _section(self, report: Report, title: str, names: Sequence[str], condition: str = TEST) -> None:
        columns = [*product([None], _MEASURES), *product(self._sources, list(_MEASURES)[:2])]
        header = ["", *(f"{source or 'All'}: {_MEASURES[measure]}" for source, measure in columns)]
        rows = [
            [name, *(estimate_text(self._rows(name, condition, source=source), measure) for source, measure in columns)]
            for name in names
        ]
        report.heading(title)
        report.table(title, [header, *rows])

    def _claims(self) -> list[list[str]]:
        ours, others = self._rows(MDFTN), [name for name in self._compared if name != MDFTN]
        rivals = (*others, _SINGLE, *ABLATIONS, *(name for name in self._lambdas if name != self._own_lambda))
        return [
            *(claim_row(f"mdftn has a higher PSNR than {name}", ours, _PSNR, over=self._rows(name)) for name in rivals),
            claim_row(
                f"{RED_CNN_DFTM} has a higher PSNR than red-cnn",
                self._rows(RED_CNN_DFTM),
                _PSNR,
                over=self._rows("red-cnn"),
            ),
            *(
                claim_row(
                    f"At {level}, mdftn has a higher PSNR than {name}",
                    self._rows(MDFTN, level),
                    _PSNR,
                    over=self._rows(name, level),
                )
                for level, name in product(map(dose_name, self._study.settings.unseen_doses), others)
            ),
            *(
                claim_row(
                    f"On the unseen source, mdftn has a higher PSNR than {name}",
                    self._rows(unseen_name(MDFTN)),
                    _PSNR,
                    over=self._rows(unseen_name(name)),
                )
                for name in others
            ),
        ]

    def _published(self, name: str) -> int:
        sources = len({case.record.source.casefold() for case in self._cases})
        with torch.device("meta"):
            network = build_network(name, **({"sources": sources} if has_source_branches(name) else {}))
        return sum(each.numel() for each in network.parameters())

    def _convergence(self, report: Report) -> None:
        report.heading("Convergence")
        histories = {name: self._outcomes[name].history for name in self._compared}
        sources = dict.fromkeys(source for history in histories.values() for source in history[-1]["validation"])
        if not sources:
            report.text("No source had a patient to spare for validation.")
        for measure, label in (("psnr", "PSNR, dB"), ("rmse", "RMSE, HU")) if sources else ():
            panels = {
                source: {
                    name: (
                        [each["step"] for each in history],
                        [each["validation"][source][measure] for each in history],
                    )
                    for name, history in histories.items()
                    if source in history[-1]["validation"]
                }
                for source in sources
            }
            caption = f"{label}, in {WINDOWS['lung']}, on validation patches. Each network has its own patch size."
            report.chart(line_charts(panels, x_label="Step", y_label=label), caption)

    def _pictures(self, report: Report) -> None:
        report.heading("Pictures")
        window, zoomed = WINDOWS["abdomen"], self._study.zoomed
        for case in {case.record.source.casefold(): case for case in reversed(self._tests[TEST])}.values():
            images = {
                name: self._outcomes[name].pictures[picture_key(TEST, case)]
                for name in (REFERENCE, INPUT, *self._compared)
            }
            rows = [
                [(name, zoomed(image, case, window)) for name, image in images.items()],
                [
                    ("less reference", zoomed(np.subtract(image, images[REFERENCE], dtype=float), case, _DIFFERENCES))
                    for image in images.values()
                ],
            ]
            report.sheet(
                rows, f"{case.record.case} ({case.record.source}) in {window}, and differences in {_DIFFERENCES}."
            )
        for case in self._tests[UNPAIRED]:
            images = {
                name: self._outcomes[name].pictures[picture_key(UNPAIRED, case)] for name in (INPUT, *self._compared)
            }
            rows = [[(name, zoomed(image, case, each)) for name, image in images.items()] for each in WINDOWS.values()]
            report.sheet(
                rows, f"{case.record.case}, a scan with no reference, in {' and '.join(map(str, WINDOWS.values()))}."
            )
