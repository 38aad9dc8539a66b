"""What the two modules' widgets share. Like the entry files, it loads on any Slicer and imports little."""

from typing import Any

import qt
from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget

from CTDenoiseSlicer.compatibility import why_unsupported


class PanelWidget(ScriptedLoadableModuleWidget):
    panel: Any = None

    def create_panel(self) -> Any:
        raise NotImplementedError

    def setup(self) -> None:
        ScriptedLoadableModuleWidget.setup(self)
        if message := why_unsupported():
            label = qt.QLabel(message)
            label.wordWrap = True
            self.layout.addWidget(label)
        else:
            self.panel = self.create_panel()
        self.layout.addStretch(1)

    def enter(self) -> None:
        if self.panel:
            self.panel.enter()

    def exit(self) -> None:
        if self.panel:
            self.panel.leave()

    def cleanup(self) -> None:
        if self.panel:
            self.panel.close()
