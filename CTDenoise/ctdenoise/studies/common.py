"""What the two studies share: their datasets, and the start and pictures of their reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ctdenoise.datasets.cohort import Case
from ctdenoise.datasets.settings import PairSettings
from ctdenoise.datasets.stored import StoredCase, open_dataset
from ctdenoise.io.tables import write_csv
from ctdenoise.progress import Progress, silent
from ctdenoise.quality.windows import Window
from ctdenoise.reports.document import Report
from ctdenoise.studies.runs import Outcome, Run, execute
from ctdenoise.studies.scoring import shown_place
from ctdenoise.studies.settings import StudySettings
from ctdenoise.workflows.pairs.case import REJECTED
from ctdenoise.workflows.pairs.cohort import build_dataset

INPUT, REFERENCE = "Input", "Reference"
CLAIM_HEADER = ["Claim", "Difference", "Here it"]
_ZOOM_PIXELS, _ZOOM = 96, 2
_LUNG_HU = -700


@dataclass
class Study:
    settings: StudySettings
    folder: Path
    device: str = "auto"
    scheduler: str | None = None
    progress: Progress = silent
    failures: dict[str, str] = field(default_factory=dict)
    """Messages, by what failed. They may name input paths, so the report gives only the keys."""

    def dataset(self, name: str, cases: Sequence[Case], settings: PairSettings) -> list[StoredCase]:
        folder = self.folder.absolute() / "datasets" / name
        for result in build_dataset(
            cases, folder, settings, overwrite=True, scheduler=self.scheduler, progress=self.progress
        ):
            if not result.record and result.status != REJECTED:
                self.failures[f"the case {result.case} ({result.status}, {name})"] = " ".join(result.messages)
        return open_dataset(folder)

    def execute(self, runs: Sequence[Run]) -> dict[str, Outcome]:
        outcomes, failures = execute(
            runs, self.folder, self.settings, device=self.device, scheduler=self.scheduler, progress=self.progress
        )
        self.failures |= {f"the run {name}": message for name, message in failures.items()}
        return outcomes

    def start_report(self, title: str, cases: Sequence[StoredCase]) -> Report:
        report, settings = Report(title), self.settings
        if simulated := sum(case.record.noise == "simulated" for case in cases):
            report.text(
                f"The noise of {simulated} of the {len(cases)} cases is simulated. They say nothing about real noise.",
                warning=True,
            )
        if self.failures:
            report.text(f"Left out: {'; '.join(self.failures)}. The command's output says why.", warning=True)
        changes = ", ".join(f"{key} {value}" for key, value in settings.training.items()) or "none"
        report.text(
            f"Budget: {settings.budget}. Networks have {settings.width:.0%} of their published width. Changes to their "
            f"recipes: {changes}{f', and {settings.recipes}' * bool(settings.recipes)}.",
            warning=settings.budget != "paper",
        )
        report.text(
            f"Scores are in the window {settings.scoring_window}, on {settings.slices or 'all'} slices of each "
            "case. Each is "
            "a mean over patients, with its 95 % confidence interval where there are several. A claim is "
            "undecided where "
            "the interval of its difference includes zero."
        )
        return report

    def write_scores(self, outcomes: Mapping[str, Outcome]) -> None:
        rows = [
            {"run": name, "condition": condition, **row}
            for name, outcome in outcomes.items()
            for condition, own in outcome.scores.items()
            for row in own
        ]
        columns = [name for name in dict.fromkeys(key for row in rows for key in row) if name != "nodules"]
        window = str(self.settings.scoring_window)
        write_csv(
            [[*columns, "window"], *([*map(row.get, columns), window] for row in rows)], self.folder / "scores.csv"
        )

    def zoomed(self, image: NDArray, case: StoredCase, window: Window) -> NDArray:
        # In a soft-tissue window, a place in the lung would be black.
        center = shown_place(case, self.settings)[1:] if window.low < _LUNG_HU else np.floor_divide(image.shape, 2)
        corner = np.subtract(center, _ZOOM_PIXELS // 2)
        top, left = corner.clip(0, np.maximum(np.subtract(image.shape, _ZOOM_PIXELS), 0))
        return (
            window.scale(image[top : top + _ZOOM_PIXELS, left : left + _ZOOM_PIXELS]).repeat(_ZOOM, 0).repeat(_ZOOM, 1)
        )
