"""What every step has: what it still needs, its command line, and a task bar."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import qt
import slicer

from ctdenoise.errors import InputError
from CTDenoiseSlicer import installer
from CTDenoiseSlicer.panels.base import Section, load_ui, on_change, on_click, setting_of
from CTDenoiseSlicer.panels.task_bar import TaskBar, report_error
from CTDenoiseSlicer.tasks import Cancelled, Steps, run_engine, scratch_folder
from CTDenoiseTrainingSlicer.project import Project

_UI = Path(__file__).parents[2] / "Resources" / "UI"


def ui_file(name: str) -> Path:
    return _UI / f"CTDenoiseTraining{name}.ui"


class Step(Section):
    title = ""
    """Of its tab."""
    kept: tuple[str, ...] = ()
    """The controls that the project keeps, since its files depend on them."""
    gated: tuple[str, ...] = ()
    """The controls that wait until the step needs nothing."""

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        footer, self.footer = load_ui(ui_file("Footer"))
        self.ui.footerArea.layout().addWidget(footer)
        self.tasks = TaskBar(self.footer.taskArea.layout(), panel.refresh)
        self._filling = False
        for name in (*self.saved, *self.kept):
            on_change(getattr(self.ui, name), lambda: None if self._filling else self._show_state())
        self._defaults = self._kept_values()
        for name in self.kept:
            on_change(getattr(self.ui, name), self._keep)
        on_click(self.footer.copyButton, lambda: slicer.app.clipboard().setText(self.footer.commandEdit.plainText))

    @property
    def project(self) -> Project:
        project: Project = self.panel.project
        return project

    def fill(self) -> None:
        """Put the project's present state into the controls."""

    def needs(self) -> str:
        """What the user must do first, given a cohort with cases."""
        return ""

    def command(self) -> list[object]:
        raise NotImplementedError

    def forget(self) -> None:
        """Let go of the project, because another is being opened."""

    def refresh(self) -> None:
        self._filling = True
        try:
            settings = self.project.settings() if self.kept and self.panel.project else {}
            for name, default in self._defaults.items():
                control = getattr(self.ui, name)
                setattr(control, setting_of(control), settings.get(name, default))
            self.fill()
        except (InputError, OSError, ValueError) as error:
            self.panel.cohort_error = self.panel.cohort_error or str(error)
        finally:
            self._filling = False
        self._show_state()

    def stop(self) -> None:
        self.tasks.cancel()

    def close(self) -> None:
        self.tasks.close()

    def on_edit(self, control: Any, action: Callable[[], object]) -> None:
        """For the user's own changes, not those that follow the project or the scene."""
        on_change(control, lambda: None if self._filling or self.panel.loading else self.attempt(action))

    def refresh_on_edit(self, *controls: Any) -> None:
        for control in controls:
            self.on_edit(control, lambda: None)  # Every edit ends in a refresh.

    def on_selection(self, items: Any) -> None:
        items.connect("itemSelectionChanged()", lambda: None if self._filling else self._show_state())

    def on_action(self, button: Any, action: Callable[[], object]) -> None:
        on_click(button, lambda: self.attempt(action))

    def on_task(self, button: Any, task: Callable[[], Steps[str]]) -> None:
        on_click(button, lambda: self.tasks.run(task()))

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Cancelled:
            pass
        except (InputError, OSError) as error:
            report_error(error)
        self.panel.refresh()

    def run(self, arguments: Sequence[object], *packages: str) -> Steps[dict[str, Any]]:
        yield from installer.ensure_engine(*packages)
        with scratch_folder() as scratch:
            return (yield from run_engine(arguments, scratch))

    def missing(self) -> str:
        return self.panel.cohort_error or (self.needs() if self.panel.cohort else "Add a case in step 1.")

    def _kept_values(self) -> dict[str, Any]:
        return {name: getattr(control := getattr(self.ui, name), setting_of(control)) for name in self.kept}

    def _keep(self) -> None:
        if self.panel.project and not self._filling:
            self.project.keep_settings(self._kept_values())

    def _show_state(self) -> None:
        missing = self.missing()
        self.ui.needsLabel.text, self.ui.needsLabel.visible = missing, bool(missing)
        for name in self.gated:
            getattr(self.ui, name).enabled = not (missing or self.tasks.busy)
        self.footer.commandArea.visible = bool(self.panel.cohort and (self.tasks.busy or not missing))
        if not missing:
            self.footer.commandEdit.plainText = self.project.command_line(self.command())


def fill_table(table: Any, rows: Sequence[Sequence[object]]) -> None:
    """The first row is the header."""
    was_blocked = table.blockSignals(True)
    table.columnCount, table.rowCount = len(rows[0]), len(rows) - 1
    table.setHorizontalHeaderLabels(list(map(str, rows[0])))
    for row, cells in enumerate(rows[1:]):
        for column, cell in enumerate(cells):
            # An item that is replaced while its own signal runs would be freed under Qt's feet.
            if item := table.item(row, column):
                item.setText(str(cell))
            else:
                table.setItem(row, column, qt.QTableWidgetItem(str(cell)))
    table.resizeColumnsToContents()
    table.blockSignals(was_blocked)


def case_messages(report: dict[str, Any]) -> list[str]:
    return [f"{case['case']} ({case['status']}): {text}" for case in report["details"] for text in case["messages"]]
