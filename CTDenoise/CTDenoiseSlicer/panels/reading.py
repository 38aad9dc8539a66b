"""The radiologist's panel."""

from typing import Any

from CTDenoiseSlicer.panels.base import Panel
from CTDenoiseSlicer.panels.compare import CompareSection
from CTDenoiseSlicer.panels.contrast import ContrastSection
from CTDenoiseSlicer.panels.denoise import DenoiseSection
from CTDenoiseSlicer.panels.export import ExportSection


class ReadingPanel(Panel):
    def __init__(self, layout: Any, logic: Any) -> None:
        super().__init__(layout, logic)
        self.denoise: DenoiseSection = self.add(DenoiseSection(self))
        self.compare: CompareSection = self.add(CompareSection(self))
        self.contrast: ContrastSection = self.add(ContrastSection(self))
        self.export: ExportSection = self.add(ExportSection(self))
        self.restore()
