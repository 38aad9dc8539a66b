"""Step 5: training, which goes on when Slicer closes."""

from pathlib import Path
from typing import Any

import qt

from ctdenoise.datasets import layout
from ctdenoise.errors import InputError
from ctdenoise.models.catalog import DEFAULT_MODEL, add_model, find_model, named_models
from ctdenoise.models.info import read_info
from ctdenoise.networks import ARCHITECTURES
from ctdenoise.progress import duration
from ctdenoise.training import files
from ctdenoise.training.recipe import FINE_TUNING_RATE, SELF_SUPERVISED_STEPS, make_recipe
from CTDenoiseSlicer import views
from CTDenoiseSlicer.jobs import Job
from CTDenoiseSlicer.panels.base import chosen_path, on_change, set_items
from CTDenoiseSlicer.tasks import Steps
from CTDenoiseTrainingSlicer.curves import update_curves
from CTDenoiseTrainingSlicer.project import patched_cases, stored_cases, unused_name
from CTDenoiseTrainingSlicer.steps.base import ui_file
from CTDenoiseTrainingSlicer.steps.detached import DetachedStep

_WITHOUT_PAIRS = "low-dose scans alone (self-supervised)"
_RECIPE = {"steps": "stepsBox", "batch": "batchBox", "patch": "trainingPatchBox", "learning_rate": "rateBox"}


class TrainStep(DetachedStep):
    title, ui_file, kind = "Train", ui_file("Train"), "trainings"
    # The recipe's fields come last, since restoring the architecture fills them.
    saved = ("datasetBox", "startBox", "architectureBox", *_RECIPE.values(), "vggEdit", "deviceBox")
    gated = ("estimateButton", "trainButton", "resumeButton")

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        self._other_datasets: list[Path] = []
        self._sources: list[str] = []
        self._plotted: object = None
        self._filled_for_adapting = False
        set_items(self.ui.architectureBox, list(ARCHITECTURES))
        self.ui.architectureBox.currentText = "swift"
        self._fill_recipe()
        on_change(self.ui.architectureBox, self._fill_recipe)
        self.on_selection(self.ui.sourceList)
        self.on_edit(self.ui.startBox, self._choose_start)
        self.on_edit(self.ui.datasetBox, self._choose_dataset)
        self.on_edit(self.ui.runBox, self._plot)
        self.on_edit(self.ui.plotBox, self._plot)
        self.on_action(self.ui.otherDatasetButton, self._add_dataset)
        self.on_action(self.ui.offerButton, self._offer)
        self.on_task(self.ui.estimateButton, self._estimate)
        self.on_task(self.ui.trainButton, self._train)
        self.on_task(self.ui.resumeButton, self._resume)

    def needs(self) -> str:
        if self.panel.dataset.tasks.busy or not self.ui.datasetBox.count:
            return "Build a dataset in step 4."
        return "" if self.ui.sourceList.selectedItems() else "Choose a source to learn from."

    def fill(self) -> None:
        has_scans = bool(self.panel.project and stored_cases(self.project.dataset()))
        set_items(self.ui.startBox, ["scratch", *named_models()])
        set_items(
            self.ui.datasetBox,
            [*(self.project.built_noises() if self.panel.project else []), *[_WITHOUT_PAIRS] * has_scans],
        )
        if self._adapts and self.ui.startBox.currentIndex == 0:
            self.ui.startBox.currentText = DEFAULT_MODEL
            self._choose_start()
        set_items(self.ui.runBox, [each.name for each in self.project.started(self.kind)] if self.panel.project else [])
        self.ui.runs.visible = self.ui.runBox.count > 0
        self.ui.architectureBox.enabled = self.ui.startBox.currentIndex == 0
        cases_in = stored_cases if self._adapts else patched_cases
        sources = sorted({record.source for folder in self._datasets() for record in cases_in(folder)})
        if sources != self._sources:
            self._sources = sources
            self.ui.sourceList.clear()
            self.ui.sourceList.addItems(sources)
            self.ui.sourceList.selectAll()

    def command(self) -> list[object]:
        chosen = [item.text() for item in self.ui.sourceList.selectedItems()]
        options: list[object] = [f"--arch={self.ui.architectureBox.currentText}"]
        options += [f"--source={source}" for source in chosen if len(chosen) < len(self._sources)]
        options += [f"--from={self.ui.startBox.currentText}"] * (self.ui.startBox.currentIndex > 0)
        options += [f"--{key.replace('_', '-')}={getattr(self.ui, name).value}" for key, name in _RECIPE.items()]
        options += ["--self-supervised"] * self._adapts
        options += [f"--vgg={vgg}"] if (vgg := self._vgg()) else []
        return [
            "train",
            *self._datasets(),
            "-o",
            self._next_output(),
            *options,
            f"--device={self.ui.deviceBox.currentText}",
        ]

    def forget(self) -> None:
        super().forget()
        self._other_datasets.clear()

    def watch(self, output: Path) -> None:
        history = output / files.HISTORY
        state = output, history.stat().st_mtime_ns if history.exists() else 0
        if state != self._plotted and not self.panel.loading:
            self._plotted = state
            update_curves(files.read_history(output), self.ui.plotBox.currentIndex)

    def conclude(self, output: Path, result: dict[str, Any]) -> str:
        name = add_model(output / files.MODEL, output.name)
        done = f"Trained on {result['device'].upper()}. CTDenoise now offers the model as '{name}'."
        return "\n".join([*result["notes"], done])

    @property
    def _adapts(self) -> bool:
        return bool(self.ui.datasetBox.currentText == _WITHOUT_PAIRS)

    def _datasets(self) -> list[Path]:
        own = (
            [self.project.dataset("real" if self._adapts else self.ui.datasetBox.currentText)]
            if self.ui.datasetBox.count
            else []
        )
        return [*own, *self._other_datasets]

    def _next_output(self) -> Path:
        folder = self.project.folder / self.kind
        taken = [*(path.name for path in (*folder.glob("*"), *self.project.started(self.kind))), *named_models()]
        data = "adapted" if self._adapts else self.ui.datasetBox.currentText
        return folder / unused_name(f"{self.ui.architectureBox.currentText}-{data}", taken)

    def _chosen_run(self) -> Path:
        return self.project.folder / self.kind / str(self.ui.runBox.currentText)

    def _vgg(self) -> str | None:
        is_perceptual = make_recipe(self.ui.architectureBox.currentText).loss.get("perceptual")
        return str(self.ui.vggEdit.text).strip() if is_perceptual else None

    def _fill_recipe(self) -> None:
        recipe = make_recipe(self.ui.architectureBox.currentText)
        for key, name in _RECIPE.items():
            getattr(self.ui, name).value = getattr(recipe, key)
        if self.ui.startBox.currentIndex > 0:
            self.ui.rateBox.value = FINE_TUNING_RATE * recipe.learning_rate
        self._filled_for_adapting = self._adapts
        if self._adapts:
            self.ui.stepsBox.value = SELF_SUPERVISED_STEPS

    def _choose_dataset(self) -> None:
        if self._adapts != self._filled_for_adapting:
            self._fill_recipe()

    def _choose_start(self) -> None:
        if self.ui.startBox.currentIndex > 0:
            self.ui.architectureBox.currentText = read_info(find_model(self.ui.startBox.currentText)).architecture
        self._fill_recipe()

    def _add_dataset(self) -> None:
        folder = chosen_path(qt.QFileDialog.getExistingDirectory(self.widget, "Choose a dataset"))
        if layout.read_index(folder)["cases"] and folder not in self._datasets():
            self._other_datasets.append(folder)

    def _plot(self) -> None:
        views.show_table_and_plot(*update_curves(files.read_history(self._chosen_run()), self.ui.plotBox.currentIndex))

    def _offer(self) -> None:
        if not (model := self._chosen_run() / files.MODEL).exists():
            raise InputError("This training has not reached its first validation, so it has no model yet.")
        self.tasks.say(f"CTDenoise now offers the model as '{add_model(model, model.parent.name)}'.")

    def _estimate(self) -> Steps[str]:
        result = yield from self.run([*self.command(), "--estimate"], *self.packages_for(vgg=self._vgg()))
        estimate = (
            f"{result['steps']} steps would take about {duration(result['seconds'])} on {result['device'].upper()}."
        )
        return "\n".join([*result["notes"], estimate])

    def _train(self) -> Steps[str]:
        return (yield from self.start(self.command(), self._next_output(), self.packages_for(vgg=self._vgg())))

    def _resume(self) -> Steps[str]:
        output = self._chosen_run()
        arguments = [word for word in Job(self.project.job_folder(output)).arguments() if word != "--resume"]
        return (yield from self.start([*arguments, "--resume"], output, self.packages_for(vgg=None)))

    def began(self, output: Path) -> None:
        self.ui.runBox.currentText = output.name
        if self.panel.is_showing(self):
            self._plot()
