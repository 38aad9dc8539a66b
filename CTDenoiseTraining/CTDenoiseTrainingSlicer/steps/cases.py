"""Step 1: the cohort file as a table."""

from collections.abc import Callable
from functools import lru_cache
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any

import qt

from ctdenoise.datasets import layout
from ctdenoise.datasets.cohort import ACCEPT, COLUMNS, SCAN_COLUMNS, Case, cell_text, parse_cell
from ctdenoise.datasets.dose import dose_reduction
from ctdenoise.errors import InputError
from CTDenoiseSlicer import volumes
from CTDenoiseSlicer.panels.base import chosen_path
from CTDenoiseSlicer.tasks import Steps
from CTDenoiseTrainingSlicer.project import Project, unused_name
from CTDenoiseTrainingSlicer.steps.base import Step, fill_table, ui_file

_REDUCTION = "R %"
_FIRST = ["case", "source", "dlp_normal", "dlp_low", _REDUCTION, "review"]
_COLUMNS = [*_FIRST, *(name for name in COLUMNS if name not in _FIRST)]
_VOLUMES = "Volumes (*.nrrd *.nhdr *.nii *.nii.gz *.mha *.mhd);;All files (*)"


@lru_cache(1024)
def _reduction(case: Case) -> float | str | None:
    """Or why there is none. Remembered, since a dose report means reading a series' headers."""
    try:
        return dose_reduction(case)
    except InputError as error:
        return str(error)


class CasesStep(Step):
    title, ui_file = "Cases", ui_file("Cases")
    gated = ("controls",)

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        dialog = qt.QFileDialog
        self.on_action(self.ui.newButton, self._new)
        self.on_action(self.ui.openButton, self._open)
        self.on_task(self.ui.addVolumesButton, self._add_volumes)
        self.on_action(
            self.ui.addFilesButton,
            lambda: self._add_from_disk(lambda title: dialog.getOpenFileName(self.widget, title, "", _VOLUMES)),
        )
        self.on_action(
            self.ui.addFoldersButton,
            lambda: self._add_from_disk(lambda title: dialog.getExistingDirectory(self.widget, title)),
        )
        self.on_action(self.ui.removeButton, self._remove)
        self.ui.table.connect("cellChanged(int,int)", lambda row, column: self.attempt(lambda: self._edit(row, column)))

    def missing(self) -> str:
        return self.panel.cohort_error if self.panel.project else "Start a new cohort file, or open one."

    def command(self) -> list[object]:
        return ["cohort", self.project.cohort]

    def fill(self) -> None:
        panel, rows, reductions, notes = self.panel, [_COLUMNS], [], []
        self.ui.fileEdit.text = str(self.project.cohort) if panel.project else ""
        attached = (self, panel.register, panel.inspect, panel.dataset, panel.compare)
        self.ui.newButton.enabled = self.ui.openButton.enabled = not any(step.tasks.busy for step in attached)
        for case in panel.cohort:
            cells = {name: cell_text(getattr(case, name), self.project.cohort.parent) for name in COLUMNS}
            if isinstance(reduction := _reduction(case), str):
                notes.append(f"{case.case}: {reduction}")
            elif reduction:
                reductions.append(reduction)
                cells[_REDUCTION] = f"{reduction:.1f}"
            rows.append([cells.get(name, "") for name in _COLUMNS])
        fill_table(self.ui.table, rows)
        notes += [f"Mean dose reduction R: {fmean(reductions):.1f} %."] if reductions else []
        self.ui.notesLabel.text = "\n".join(notes)

    def _new(self) -> None:
        path = chosen_path(qt.QFileDialog.getSaveFileName(self.widget, "New cohort", "cohort.csv", "Cohort (*.csv)"))
        path = path if path.suffix.lower() == ".csv" else Path(f"{path}.csv")
        if path.exists() and path.stat().st_size:
            raise InputError(f"{path} already exists, and is left as it is. Open it, or choose another name.")
        path.touch()
        Project(path).save([])
        self.panel.open(path)

    def _open(self) -> None:
        self.panel.open(chosen_path(qt.QFileDialog.getOpenFileName(self.widget, "Open", "", "Cohort (*.csv *.txt)")))

    def _new_label(self) -> str:
        """Never a volume's or a folder's name, which may be the patient's."""
        taken = {case.case.casefold() for case in self.panel.cohort}
        labels = (f"case-{number}" for number in count(len(taken) + 1))
        return next(label for label in labels if label not in taken and not self.project.is_registered(label))

    def _add_volumes(self) -> Steps[str]:
        normal, low = self.ui.normalSelector.currentNode(), self.ui.lowSelector.currentNode()
        if not normal or normal is low:
            raise InputError(
                "Choose a normal-dose volume, and another as the low-dose one. Without one, it is simulated."
            )
        label, scans = self._new_label(), self.project.folder / "scans"
        # A case that was renamed still uses the folder of its first label.
        folder = scans / unused_name(layout.folder_name(label), (path.name for path in scans.glob("*")))
        folder.mkdir(parents=True)
        paths = folder / "normal.nrrd", folder / "low.nrrd" if low else None
        for node, path in zip((normal, low), paths, strict=True):
            if path:
                yield from volumes.write_volume(node, path)
        self.project.save([*self.project.cases(), Case(label, *paths, source=volumes.vendor_of(low or normal))])
        return f"Added {label}, with copies of its volumes."

    def _add_from_disk(self, ask: Callable[[str], str]) -> None:
        normal, low = (chosen_path(ask(f"Choose the {role}-dose scan")) for role in ("normal", "low"))
        self.project.save([*self.project.cases(), Case(self._new_label(), normal, low)])

    def _remove(self) -> None:
        if (row := self.ui.table.currentRow()) < 0:
            raise InputError("Click on a case in the table first.")
        self.project.save([case for case in self.project.cases() if case.case != self.panel.cohort[row].case])

    def _edit(self, row: int, column: int) -> None:
        if (name := _COLUMNS[column]) != _REDUCTION:
            value = parse_cell(name, self.ui.table.item(row, column).text(), self.project.cohort.parent)
            case = self.panel.cohort[row]
            # An acceptance was for the scans that were inspected.
            is_void = name in SCAN_COLUMNS and case.review == ACCEPT
            self.project.change(case.case, **{name: value}, **{"review": ""} if is_void else {})
