"""The researcher's panel: six steps in tabs, on one project."""

from pathlib import Path
from typing import Any

import qt

from ctdenoise.datasets.cohort import Case
from ctdenoise.errors import InputError
from CTDenoiseSlicer.panels.base import Panel
from CTDenoiseTrainingSlicer.project import Project
from CTDenoiseTrainingSlicer.steps.cases import CasesStep
from CTDenoiseTrainingSlicer.steps.compare import CompareStep
from CTDenoiseTrainingSlicer.steps.dataset import DatasetStep
from CTDenoiseTrainingSlicer.steps.inspection import InspectStep
from CTDenoiseTrainingSlicer.steps.register import RegisterStep
from CTDenoiseTrainingSlicer.steps.study import StudyStep
from CTDenoiseTrainingSlicer.steps.train import TrainStep

# In the settings rather than the scene, so that a running training is found again after any restart.
_COHORT = "CTDenoise/cohort"


class TrainingPanel(Panel):
    def __init__(self, layout: Any, logic: Any) -> None:
        super().__init__(layout, logic)
        last = Path(qt.QSettings().value(_COHORT, ""))
        self.project = Project(last) if last.is_file() else None
        self.cohort: list[Case] = []
        self.cohort_error, self.is_entered = "", False
        self.tabs, self._pages = qt.QTabWidget(), dict[str, Any]()
        self.tabs.usesScrollButtons = False
        layout.addWidget(self.tabs)
        self.cases: CasesStep = self.add(CasesStep(self))
        self.register: RegisterStep = self.add(RegisterStep(self))
        self.inspect: InspectStep = self.add(InspectStep(self))
        self.dataset: DatasetStep = self.add(DatasetStep(self))
        self.train: TrainStep = self.add(TrainStep(self))
        self.compare: CompareStep = self.add(CompareStep(self))
        self.study: StudyStep = self.add(StudyStep(self))
        for page in self._pages.values():
            page.layout().addStretch(1)
        self.tabs.connect("currentChanged(int)", lambda index: self._on_tab_chosen())
        self.restore()

    def place(self, section: Any) -> None:
        if section.title not in self._pages:
            page = self._pages[section.title] = qt.QWidget()
            page.setLayout(qt.QVBoxLayout())
            self.tabs.addTab(page, f"{len(self._pages)} {section.title}")
        self._pages[section.title].layout().addWidget(section.widget)

    def show(self, step: Any) -> None:
        self.tabs.setCurrentWidget(self._pages[step.title])

    def is_showing(self, step: Any) -> bool:
        return self.is_entered and bool(self.tabs.currentIndex == list(self._pages).index(step.title))

    def open(self, cohort: Path) -> None:
        project = Project(cohort)
        project.cases()  # A file that is refused leaves the present project open.
        for step in (self.inspect, self.dataset, self.train, self.compare, self.study):
            step.forget()
        self.project = project
        qt.QSettings().setValue(_COHORT, str(cohort))

    def refresh(self) -> None:
        try:
            self.cohort, self.cohort_error = self.project.cases() if self.project else [], ""
        except InputError as error:
            self.cohort, self.cohort_error = [], str(error)
        super().refresh()

    def enter(self) -> None:
        self.is_entered = True
        self._on_tab_chosen()

    def leave(self) -> None:
        self.is_entered = False
        self.inspect.leave()

    def _on_tab_chosen(self) -> None:
        self.refresh()
        if self.is_showing(self.inspect):
            self.inspect.enter()
        else:
            self.inspect.leave()
