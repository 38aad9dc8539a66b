"""Step 6: models side by side on held-out cases."""

from pathlib import Path
from typing import Any

import numpy as np

from ctdenoise.io.volume import read_volume
from ctdenoise.models.catalog import named_models
from ctdenoise.quality.score_table import score_rows
from ctdenoise.quality.windows import WINDOWS
from CTDenoiseSlicer import charts, scene, views, volumes
from CTDenoiseSlicer.panels.base import set_items
from CTDenoiseSlicer.tasks import Steps, finish
from CTDenoiseSlicer.views import Layers
from CTDenoiseSlicer.volumes import Node
from CTDenoiseTrainingSlicer.steps.base import Step, ui_file


class CompareStep(Step):
    title, ui_file = "Compare", ui_file("Compare")
    saved = ("scoredDatasetBox", "windowBox", "slicesBox")
    gated = ("compareButton",)

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        self._models: dict[str, Path | str] = {}
        self._scores: list[dict[str, Any]] = []
        self._window = WINDOWS["lung"]
        self._shown: list[Node] = []
        self.on_selection(self.ui.modelList)
        self.on_task(self.ui.compareButton, self._compare)
        for box in (self.ui.shownCaseBox, self.ui.leftBox, self.ui.rightBox):
            self.on_edit(box, self._show)

    def needs(self) -> str:
        if self.panel.dataset.tasks.busy or not self.ui.scoredDatasetBox.count:
            return "Build a dataset in step 4."
        return "" if self.ui.modelList.selectedItems() else "Choose the models to compare."

    def command(self) -> list[object]:
        models = [word for item in self.ui.modelList.selectedItems() for word in ("--model", self._models[item.text()])]
        options = [f"--window={self.ui.windowBox.currentText}", f"--slices={self.ui.slicesBox.value}", "--overwrite"]
        options.append(f"--device={self.panel.train.ui.deviceBox.currentText}")
        return [
            "compare",
            self.project.dataset(self.ui.scoredDatasetBox.currentText),
            "-o",
            self._output,
            *models,
            *options,
        ]

    def fill(self) -> None:
        set_items(self.ui.scoredDatasetBox, self.project.built_noises() if self.panel.project else [])
        # A training's own file comes with the list of whom it learnt from.
        trained = self.project.trained_models() if self.panel.project else {}
        models: dict[str, Path | str] = {**{name: name for name in named_models()}, **trained}
        if models != self._models:
            self._models = models
            self.ui.modelList.clear()
            self.ui.modelList.addItems(list(models))
            for row, name in enumerate(models):
                self.ui.modelList.item(row).setSelected(row == 0 or name in trained)
        self.ui.results.visible = bool(self._scores)
        for box, key in ((self.ui.shownCaseBox, "case"), (self.ui.leftBox, "method"), (self.ui.rightBox, "method")):
            set_items(box, list(dict.fromkeys(row[key] for row in self._scores)))

    def forget(self) -> None:
        self._scores = []

    @property
    def _output(self) -> Path:
        return self.project.folder / "comparison"

    def _compare(self) -> Steps[str]:
        window = WINDOWS[self.ui.windowBox.currentText]
        self._scores, self._window = (yield from self.run(self.command()))["scores"], window
        self.refresh()
        was_blocked = self.ui.rightBox.blockSignals(True)
        self.ui.rightBox.currentIndex = self.ui.rightBox.count - 2
        self.ui.rightBox.blockSignals(was_blocked)
        self._show()
        return f"Scored at strength 1, at accepted patches, in the window {window}."

    def _show(self) -> None:
        case = self.ui.shownCaseBox.currentText
        own = {row["method"]: row for row in self._scores if row["case"] == case}
        scene.remove_nodes(self._shown)
        self._shown = [self._load(own[box.currentText]) for box in (self.ui.leftBox, self.ui.rightBox)]
        views.show_side_by_side(Layers(self._shown[0]), Layers(self._shown[1]))
        rows = score_rows(self._scores, "method", "case")
        rows[0][0] = f"In {self._window}"
        curves = [
            (name, np.array([each["psnr"] for each in row["slices"]], float))
            for name, row in own.items()
            if row["psnr"]
        ]
        slices = np.arange(len(next(iter(own.values()))["slices"])) + 1
        chart = charts.update_chart(
            "PSNR by slice", slices, curves, x_title=f"Scored slice of {case}", y_title="PSNR, dB"
        )
        views.show_table_and_plot(charts.update_table("Model comparison", rows), chart)

    def _load(self, row: dict[str, Any]) -> Node:
        node = finish(volumes.volume_from(read_volume(self._output / row["file"])))
        return volumes.add_to_scene(node, f"{row['case']} {row['method']}", window=self._window)
