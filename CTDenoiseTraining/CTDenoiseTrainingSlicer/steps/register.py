"""Step 2: registering the cases."""

from typing import Any

from CTDenoiseSlicer.panels.base import set_items
from CTDenoiseSlicer.tasks import Steps
from CTDenoiseTrainingSlicer.steps.base import Step, case_messages, fill_table, ui_file


class RegisterStep(Step):
    title, ui_file = "Register", ui_file("Register")
    saved = ("caseBox",)
    kept = ("presetBox", "patchBox")
    gated = ("registerButton",)

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        self.on_task(self.ui.registerButton, self._register)

    @property
    def preset(self) -> str:
        return str(self.ui.presetBox.currentText)

    def pairs(self) -> list[str]:
        return [case.case for case in self.panel.cohort if case.normal and case.low]

    def fill(self) -> None:
        set_items(self.ui.caseBox, ["All cases", *self.pairs()])
        states = [[label, "yes" if self.project.is_registered(label) else "no"] for label in self.pairs()]
        fill_table(self.ui.table, [["case", "registered"], *states])

    def needs(self) -> str:
        if not self.pairs():
            return "No case has both scans, so there is nothing to register. Go on with step 4."
        return "Wait until the dataset is built." if self.panel.dataset.tasks.busy else ""

    def options(self) -> list[str]:
        """Those that building the dataset must repeat, to reuse the registrations."""
        threshold = self.panel.inspect.threshold
        return [
            f"--preset={self.preset}",
            f"--patch={self.ui.patchBox.value}",
            f"--ssim={threshold:g}",
        ]

    def command(self) -> list[object]:
        one = [f"--case={self.ui.caseBox.currentText}"] * (self.ui.caseBox.currentIndex > 0)
        return ["pairs", self.project.cohort, "-o", self.project.dataset(), "--register-only", *one, *self.options()]

    def _register(self) -> Steps[str]:
        report = yield from self.run(self.command(), "itk-elastix")
        fitted = [case["case"] for case in report["details"] if case["status"] != "failed"]
        if fitted:
            self.panel.inspect.load(fitted[0])
        return "\n".join([f"Registered {len(fitted)} of {len(report['details'])} cases.", *case_messages(report)])
