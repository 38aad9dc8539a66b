"""Measuring a nodule in several volumes at once."""

from pathlib import Path
from typing import Any

import qt
import slicer

from ctdenoise.errors import InputError
from ctdenoise.io.tables import write_csv
from ctdenoise.quality.contrast import Contrast
from ctdenoise.quality.contrast_table import Cell, contrast_rows
from CTDenoiseSlicer import nodules, scene, views
from CTDenoiseSlicer.panels.base import Section, Watcher, on_change, on_click, single_shot
from CTDenoiseSlicer.panels.task_bar import report_error
from CTDenoiseSlicer.results import DenoisedVolume
from CTDenoiseSlicer.sample_data import RESOURCES
from CTDenoiseSlicer.volumes import Node

_MEASURED = "measuredVolume"


class ContrastSection(Section):
    ui_file = RESOURCES / "UI" / "CTDenoiseContrast.ui"
    saved = ("lineCountBox", "lineLengthBox")

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        self.rows: list[list[Cell]] = []
        self._table_wanted = False
        self._update_soon = single_shot(self._update)
        markups = slicer.vtkMRMLMarkupsNode
        events = (
            markups.PointModifiedEvent,
            markups.PointPositionDefinedEvent,
            markups.PointRemovedEvent,
            markups.TransformModifiedEvent,
        )
        self._edits = Watcher(events, self._schedule_update)
        self._removals = Watcher((slicer.mrmlScene.NodeRemovedEvent,), self._schedule_update)
        self._removals.watch([slicer.mrmlScene])
        self.ui.volumesBox.connect("checkedNodesChanged()", self._on_volumes_checked)
        on_change(self.ui.lineCountBox, self._lay_lines)
        on_change(self.ui.lineLengthBox, self._lay_lines)
        on_click(self.ui.noduleButton, lambda: self._place(nodules.new_center()))
        on_click(self.ui.drawButton, lambda: self._place(nodules.new_drawn_line()))
        on_click(self.ui.clearButton, nodules.clear)
        on_click(self.ui.csvButton, self._export_csv)

    def include(self, volumes: list[Node]) -> None:
        for volume in volumes:
            self.ui.volumesBox.check(volume)

    def include_result(self, result: DenoisedVolume) -> None:
        """Regions are found in the first volume, so those of another scan must not stay ticked."""
        for volume in self.ui.volumesBox.checkedNodes():
            if result.original not in (volume, DenoisedVolume(volume).original):
                self.ui.volumesBox.uncheck(volume)
        self.include([result.original, result.node])

    def refresh(self) -> None:
        if self.panel.loading:
            parameters = self.panel.parameters
            saved = [
                parameters.GetNthNodeReference(_MEASURED, n)
                for n in range(parameters.GetNumberOfNodeReferences(_MEASURED))
            ]
            self.include([volume for volume in saved if volume])
        self._schedule_update()

    def close(self) -> None:
        self._update_soon.stop()
        self._edits.watch([])
        self._removals.watch([])

    def _schedule_update(self) -> None:
        self._update_soon.start(0)

    def _on_volumes_checked(self) -> None:
        if not self.panel.loading:
            self.panel.parameters.RemoveNodeReferenceIDs(_MEASURED)
            for volume in self.ui.volumesBox.checkedNodes():
                self.panel.parameters.AddNodeReferenceID(_MEASURED, volume.GetID())
            self._schedule_update()

    def _place(self, markup: Node) -> None:
        if not self.ui.volumesBox.checkedNodes() and (volume := self.panel.denoise.ui.inputSelector.currentNode()):
            self.include([volume])
        self._table_wanted = True
        self._update()
        views.start_placing(markup)

    def _lay_lines(self) -> None:
        if not self.panel.loading and len(centers := scene.placed_points(nodules.center_node())):
            nodules.lay_radial_lines(centers[-1], count=self.ui.lineCountBox.value, length=self.ui.lineLengthBox.value)
            self._schedule_update()

    def _update(self) -> None:
        if self.panel.loading:
            return
        if not nodules.keep_centered():
            self._lay_lines()
        volumes = [volume for volume in self.ui.volumesBox.checkedNodes() if volume.GetImageData()]
        self._edits.watch([nodules.center_node(), *nodules.line_nodes(), *volumes])
        lines = nodules.placed_lines(nodules.line_nodes())
        try:
            results = nodules.measure(volumes, lines) if volumes and len(lines) else []
            summary = _summary([volume.GetName() for volume in volumes], results)
        except InputError as error:
            results, summary = [], str(error)
        self._publish([volume.GetName() for volume in volumes[: len(results)]], results)
        self.ui.summaryLabel.text = summary
        self._update_soon.stop()  # Our own edits of the lines need no second pass.

    def _publish(self, names: list[str], results: list[Contrast]) -> None:
        if results or (self.rows and nodules.is_published()):
            table, chart = nodules.publish(names, results)
            if results and self._table_wanted:
                self._table_wanted = False
                views.show_table_and_plot(table, chart)
        self.rows = contrast_rows(names, results) if results else []
        self.ui.csvButton.enabled = bool(results)

    def _export_csv(self) -> None:
        if path := qt.QFileDialog.getSaveFileName(self.widget, "Save the table", "contrast.csv", "CSV (*.csv)"):
            self.panel.compare.settle()
            self._update()
            try:
                write_csv(self.rows, Path(path))
            except (InputError, OSError) as error:
                report_error(error)


def _summary(names: list[str], results: list[Contrast]) -> str:
    if not results:
        return "Click a nodule, or draw lines across it. The lines must reach the lung around it."
    lines = []
    for name, result in zip(names, results, strict=True):
        measures = (
            ("Michelson", result.michelson, ".2f"),
            ("in lung", result.lung_michelson, ".2f"),
            ("CNR", result.contrast_to_noise, ".1f"),
        )
        lines.append(
            f"{name}: {', '.join(f'{label} {value:{form}}' for label, value, form in measures if value is not None)}"
        )
    if left_out := max(sum(line.leaves_volume for line in result.lines) for result in results):
        lines.append(f"Lines that leave the volume, and are left out of the means: {left_out}.")
    return "\n".join(
        [*lines, "Noise alone raises Michelson contrast, so judge by the contrast-to-noise ratio (CNR) too."]
    )
