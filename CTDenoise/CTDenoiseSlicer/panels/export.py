"""Sending the result on, at the strength on screen."""

from pathlib import Path
from typing import Any

import qt

from CTDenoiseSlicer import exporting, installer
from CTDenoiseSlicer.panels.base import Section, chosen_path, on_change, on_click
from CTDenoiseSlicer.panels.task_bar import TaskBar
from CTDenoiseSlicer.sample_data import RESOURCES
from CTDenoiseSlicer.tasks import Steps

_FOLDER, _DATABASE, _PACS = range(3)
_FILE_ENDINGS = {3: ".nii.gz", 4: ".nrrd"}
# The address belongs to the hospital, not the patient, so it stays out of scenes that are passed on.
_PACS_FIELDS = ("hostEdit", "portEdit", "calledEdit", "callingEdit")


class ExportSection(Section):
    ui_file = RESOURCES / "UI" / "CTDenoiseExport.ui"
    saved = ("destinationBox",)

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        self.tasks = TaskBar(self.ui.taskArea.layout(), self.refresh)
        for name in _PACS_FIELDS:
            field = getattr(self.ui, name)
            field.text = qt.QSettings().value(f"CTDenoise/{name}", field.text)
        on_change(self.ui.destinationBox, self.refresh)
        on_click(self.ui.exportButton, lambda: self.tasks.run(self._export()))

    def refresh(self) -> None:
        self.ui.pacsFields.visible = self.ui.destinationBox.currentIndex == _PACS
        self.ui.exportButton.enabled = bool(self.panel.compare.result) and not self.tasks.busy
        # The voxels are copied out in steps, and must not change meanwhile.
        self.panel.compare.widget.enabled = not self.tasks.busy

    def stop(self) -> None:
        self.tasks.cancel()

    def close(self) -> None:
        self.tasks.close()

    def _export(self) -> Steps[str]:
        yield from installer.ensure_engine()
        self.panel.compare.settle()
        result, destination = self.panel.compare.result, self.ui.destinationBox.currentIndex
        if destination == _DATABASE:
            return (yield from exporting.export_to_database(result))
        if destination == _PACS:
            host, port, called, calling = (getattr(self.ui, name).text for name in _PACS_FIELDS)
            for name in _PACS_FIELDS:
                qt.QSettings().setValue(f"CTDenoise/{name}", getattr(self.ui, name).text)
            number = int(port) if port.strip().isdecimal() else 0
            return (
                yield from exporting.send_to_pacs(
                    result, host=host, port=number, called_title=called, calling_title=calling
                )
            )
        if destination == _FOLDER:
            folder = chosen_path(qt.QFileDialog.getExistingDirectory(self.widget, "Export the series into"))
            return (yield from exporting.export(result, exporting.new_series_folder(folder)))
        ending = _FILE_ENDINGS[destination]
        path = chosen_path(
            qt.QFileDialog.getSaveFileName(self.widget, "Export", f"denoised{ending}", f"Volume (*{ending})")
        )
        # The dialog has asked before replacing only the very name that it returned.
        confirmed = path.name.lower().endswith(ending)
        return (
            yield from exporting.export(result, path if confirmed else Path(f"{path}{ending}"), overwrite=confirmed)
        )
