"""The CTDenoiseTraining module's entry: Slicer finds these four classes by their names.

Imports wait until they are needed, so that Slicer starts quickly and an old Slicer gets a message.
"""

# Annotations stay unevaluated, for the Python of an old Slicer.
from __future__ import annotations

from typing import Any

import slicer
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleTest,
)

from CTDenoiseSlicer.compatibility import why_unsupported
from CTDenoiseSlicer.module_widget import PanelWidget


class CTDenoiseTraining(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = "CTDenoise Training"
        parent.categories = ["Filtering.Denoising"]
        parent.dependencies = ["CTDenoise"]
        parent.contributors = ["The CTDenoise developers"]
        parent.helpText = "Register low-dose to normal-dose scans, inspect the fit, and train a network on that noise."
        parent.acknowledgementText = "The method is that of Green et al. (2018). Registration is by elastix."
        if not why_unsupported():
            slicer.app.connect("startupCompleted()", _register)


def _register() -> None:
    from CTDenoiseSlicer.sample_data import register_sample
    from CTDenoiseTrainingSlicer.practice import load_practice_pair

    register_sample("Simulated practice pair", load_practice_pair)


class CTDenoiseTrainingWidget(PanelWidget):
    def create_panel(self) -> Any:
        from CTDenoiseTrainingSlicer.panel import TrainingPanel

        return TrainingPanel(self.layout, CTDenoiseTrainingLogic())


class CTDenoiseTrainingLogic(ScriptedLoadableModuleLogic):
    def run(self, *arguments: object) -> dict[str, Any]:
        """Run a command that the panel shows, without `ctdenoise`, and return what its `--json` prints."""
        from CTDenoiseSlicer import tasks

        with tasks.scratch_folder() as scratch:
            return tasks.finish(tasks.run_engine(arguments, scratch))


class CTDenoiseTrainingTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_a_practice_pair_is_registered()

    def test_a_practice_pair_is_registered(self) -> None:
        from CTDenoiseSlicer.installer import missing_requirements
        from CTDenoiseSlicer.tasks import scratch_folder

        if missing := missing_requirements("itk-elastix"):
            self.skipTest(f"Register a case once, to install {', '.join(missing)}")
        logic = CTDenoiseTrainingLogic()
        with scratch_folder() as folder:
            logic.run("practice", "-o", folder)
            scans = [folder / f"{role}.nrrd" for role in ("normal", "low")]
            points = [folder / f"{role}-landmarks.mrk.json" for role in ("normal", "low")]
            report = logic.run("register", *scans, "-o", folder / "fit", "--landmarks", *points)
        self.assertLess(report["landmark_error_mm"], 2)
        self.assertEqual(report["problems"], [])
