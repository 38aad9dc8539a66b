"""Step 4: building the dataset."""

import sys
from typing import Any

import qt

from ctdenoise.datasets import layout
from ctdenoise.datasets.cohort import REJECT
from CTDenoiseSlicer.panels.base import set_items
from CTDenoiseSlicer.tasks import Steps
from CTDenoiseTrainingSlicer.project import patched_cases
from CTDenoiseTrainingSlicer.steps.base import Step, case_messages, fill_table, ui_file

_REAL, _MATCHED, _PHOTONS = range(3)
_PICTURE_WIDTH = 380


class DatasetStep(Step):
    title, ui_file = "Dataset", ui_file("Dataset")
    saved = ("noiseBox", "photonsBox")
    gated = ("buildButton",)

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        self.on_task(self.ui.buildButton, self._build)
        self.refresh_on_edit(self.ui.noiseBox, self.ui.sampleBox)

    @property
    def noise(self) -> str:
        return "real" if self.ui.noiseBox.currentIndex == _REAL else "synthetic"

    def packages(self, noise: str) -> list[str]:
        cases = [case for case in self.panel.cohort if case.normal and case.review != REJECT]
        is_real = [noise == "real" and bool(case.low) for case in cases]
        return ["itk-elastix"] * any(is_real) + ["astra-toolbox"] * (not all(is_real))

    def needs(self) -> str:
        if sys.platform == "darwin" and "astra-toolbox" in self.packages(self.noise):
            return "Simulated noise needs astra-toolbox, which does not exist for macOS. Real pairs work."
        users = (self.panel.register, self.panel.train, self.panel.compare)
        return next(
            (f"Wait for the step {step.title}, which uses the dataset." for step in users if step.tasks.busy), ""
        )

    def command(self) -> list[object]:
        level = [f"--i0={self.ui.photonsBox.value}"] * (self.ui.noiseBox.currentIndex == _PHOTONS)
        options = [f"--noise={self.noise}", *level, *self.panel.register.options(), "--overwrite"]
        return ["pairs", self.project.cohort, "-o", self.project.dataset(self.noise), *options]

    def fill(self) -> None:
        self.ui.photonsBox.visible = self.ui.noiseBox.currentIndex == _PHOTONS
        is_built = self.panel.project and self.noise in self.project.built_noises()
        records = patched_cases(self.project.dataset(self.noise)) if is_built else []
        rows = [[each.case, each.source, each.noise, each.patches, f"{each.accepted['all']:.0%}"] for each in records]
        fill_table(self.ui.table, [["case", "source", "noise", "patches", "accepted"], *rows])
        set_items(self.ui.sampleBox, [record.case for record in records])
        self.ui.samples.visible = bool(records)
        if records:
            path = layout.case_folder(self.project.dataset(self.noise), self.ui.sampleBox.currentText) / layout.SAMPLES
            self.ui.pictureLabel.pixmap = qt.QPixmap(str(path)).scaledToWidth(
                _PICTURE_WIDTH, qt.Qt.SmoothTransformation
            )

    def _build(self) -> Steps[str]:
        report = yield from self.run(self.command(), *self.packages(self.noise))
        counts = f"{report['patches']} patch pairs from {report['cases']} of {len(report['details'])} cases."
        return "\n".join([counts, *case_messages(report)])
