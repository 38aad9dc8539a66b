"""Choosing a scan and a model, and Apply."""

from typing import Any

import qt
import slicer

from ctdenoise.errors import InputError
from ctdenoise.models.catalog import find_model, named_models
from ctdenoise.models.info import read_info
from CTDenoiseSlicer import installer, results
from CTDenoiseSlicer.panels.base import Section, Watcher, on_change, on_click, set_items
from CTDenoiseSlicer.panels.task_bar import TaskBar
from CTDenoiseSlicer.sample_data import RESOURCES
from CTDenoiseSlicer.tasks import Steps
from CTDenoiseSlicer.volumes import Node

_AUTOMATIC = "automatic"
_MODEL_FILE = "modelFile"


class DenoiseSection(Section):
    ui_file = RESOURCES / "UI" / "CTDenoiseDenoise.ui"
    saved = ("inputSelector", "modelBox", "sourceBox", "deviceBox", "assumeHuBox")

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        self.tasks = TaskBar(self.ui.taskArea.layout(), self._update_apply)
        self._running_on: Node = None
        self._removals = Watcher((slicer.mrmlScene.NodeRemovedEvent,), self._cancel_if_input_is_gone)
        self._removals.watch([slicer.mrmlScene])
        self._list_models("")
        on_change(self.ui.inputSelector, self._update_apply)
        on_change(self.ui.modelBox, self._describe_model)
        on_click(self.ui.modelFileButton, self._choose_model_file)
        on_click(self.ui.applyButton, lambda: self.tasks.run(self._apply()))

    def refresh(self) -> None:
        self._list_models(self.panel.parameters.GetParameter(_MODEL_FILE))
        self._describe_model()
        self._update_apply()

    def stop(self) -> None:
        self.tasks.cancel()

    def close(self) -> None:
        self._removals.watch([])
        self.tasks.close()

    def _apply(self) -> Steps[str]:
        yield from installer.ensure_engine()
        self._running_on = self.ui.inputSelector.currentNode()
        source = self.ui.sourceBox.currentText
        result, report = yield from results.denoise(
            self._running_on,
            model=self.ui.modelBox.currentText,
            device=self.ui.deviceBox.currentText,
            source=None if source == _AUTOMATIC else source,
            assume_hu=self.ui.assumeHuBox.checked,
            live=True,
        )
        self.panel.compare.show(result)
        self.panel.contrast.include_result(result)
        return " ".join(
            [f"Denoised on {report['device'].upper()} in {report['seconds']:.0f} s.", *report.get("notes", [])]
        )

    def _cancel_if_input_is_gone(self) -> None:
        if self.tasks.busy and self._running_on and not slicer.mrmlScene.IsNodePresent(self._running_on):
            self.tasks.cancel()

    def _update_apply(self) -> None:
        if not self.tasks.busy:
            self._running_on = None
        self.ui.applyButton.enabled = bool(self.ui.inputSelector.currentNode()) and not self.tasks.busy

    def _list_models(self, model_file: str) -> None:
        set_items(self.ui.modelBox, [*named_models(), *filter(None, [model_file])])

    def _describe_model(self) -> None:
        try:
            info = read_info(find_model(self.ui.modelBox.currentText))
        except InputError as error:
            self.ui.modelLabel.text, sources = str(error), []
        else:
            self.ui.modelLabel.text = f"{info.architecture} network; {info.origin}"
            sources = info.sources if info.is_multi_source else []
        set_items(self.ui.sourceBox, [_AUTOMATIC, *sources])
        self.ui.sourceBox.visible = self.ui.sourceLabel.visible = bool(sources)

    def _choose_model_file(self) -> None:
        if path := qt.QFileDialog.getOpenFileName(self.widget, "Choose a model", "", "Models (*.safetensors)"):
            self.panel.parameters.SetParameter(_MODEL_FILE, path)
            self._list_models(path)
            self.ui.modelBox.currentText = path
