"""Step 6, below: one of the papers' studies."""

from pathlib import Path
from typing import Any

import qt

from ctdenoise.progress import duration
from ctdenoise.reports.document import REPORT
from CTDenoiseSlicer.panels.base import chosen_path
from CTDenoiseSlicer.tasks import Steps
from CTDenoiseTrainingSlicer.steps.base import ui_file
from CTDenoiseTrainingSlicer.steps.detached import DetachedStep


class StudyStep(DetachedStep):
    title, ui_file, kind = "Compare", ui_file("Study"), "studies"
    saved = ("studyBox", "budgetBox", "configEdit")
    gated = ("estimateButton", "studyButton")

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        self.refresh_on_edit(self.ui.studyBox, self.ui.budgetBox)
        self.on_action(self.ui.configButton, self._choose_config)
        self.on_action(
            self.ui.reportButton, lambda: qt.QDesktopServices.openUrl(qt.QUrl.fromLocalFile(str(self._report)))
        )
        self.on_task(self.ui.estimateButton, self._estimate)
        self.on_task(self.ui.studyButton, self._study)

    def command(self) -> list[object]:
        train, config = self.panel.train.ui, self.ui.configEdit.text.strip()
        options: list[object] = [f"--budget={self.ui.budgetBox.currentText}", f"--device={train.deviceBox.currentText}"]
        options += ["--config", self.project.cohort.parent / config] if config else []
        options += [f"--vgg={self._vgg}"] * bool(self._vgg)
        return ["study", self.ui.studyBox.currentText, self.project.cohort, "-o", self._output, *options, "--overwrite"]

    def fill(self) -> None:
        self.ui.reportButton.enabled = bool(self.panel.project) and self._report.exists()

    def conclude(self, output: Path, result: dict[str, Any]) -> str:
        return "\n".join(
            [*(f"Left out {what}: {why}" for what, why in result["failures"].items()), "The report is ready."]
        )

    @property
    def _output(self) -> Path:
        return self.project.folder / self.kind / f"{self.ui.studyBox.currentText}-{self.ui.budgetBox.currentText}"

    @property
    def _report(self) -> Path:
        return self._output / REPORT

    @property
    def _vgg(self) -> str:
        return str(self.panel.train.ui.vggEdit.text).strip()

    def _packages(self) -> list[str]:
        return [*self.panel.dataset.packages("real"), "astra-toolbox", "jinja2", *self.packages_for(vgg=self._vgg)]

    def _choose_config(self) -> None:
        path = chosen_path(qt.QFileDialog.getOpenFileName(self.widget, "The study's settings", "", "TOML (*.toml)"))
        self.ui.configEdit.text = str(path)

    def _estimate(self) -> Steps[str]:
        result = yield from self.run([*self.command(), "--estimate"], *self._packages())
        return f"{result['trainings']} trainings would take about {duration(result['estimated_seconds'])} in all."

    def _study(self) -> Steps[str]:
        return (yield from self.start(self.command(), self._output, self._packages()))
