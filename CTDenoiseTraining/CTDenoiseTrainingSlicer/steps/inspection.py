"""Step 3: looking at a fit, and deciding on the case."""

from itertools import cycle
from typing import Any

import numpy as np
import slicer
import vtk

from ctdenoise.datasets.cohort import ACCEPT, REJECT, SCAN_COLUMNS, Case
from ctdenoise.errors import InputError
from ctdenoise.geometry import Geometry
from ctdenoise.io.markups import read_boxes
from ctdenoise.quality.windows import WINDOWS
from CTDenoiseSlicer import scene, views
from CTDenoiseSlicer.panels.base import Watcher, on_change, on_click, set_items, single_shot
from CTDenoiseSlicer.tasks import Steps
from CTDenoiseSlicer.volumes import FLIP_RAS_LPS, Node
from CTDenoiseTrainingSlicer import exclusions, fit_views
from CTDenoiseTrainingSlicer.fit import Fit, load_fit
from CTDenoiseTrainingSlicer.steps.base import Step, ui_file

_REVIEWS = ("", ACCEPT, REJECT)
_FLICKER_MS, _SAVE_MS = 450, 300
_WORST_PLACES = 10
_NEW_REGION_MM = (50, 50, 50)


class InspectStep(Step):
    title, ui_file = "Inspect", ui_file("Inspect")
    saved = ("viewBox", "fadeSlider", "patchesBox")
    kept = ("thresholdSlider",)
    gated = ("caseBox", "showButton")

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        self._fit: Fit | None = None
        self._nodes: dict[str, Node] = {}
        self._excluded = np.zeros(1, bool)
        self._worst: Any = None
        self._opacities = cycle((0, 1))
        self._flicker = single_shot(self._flick)
        self._save_soon = single_shot(lambda: self.attempt(self._save_regions))
        self._regions = Watcher((vtk.vtkCommand.ModifiedEvent,), lambda: self._save_soon.start(_SAVE_MS))
        self._removals = Watcher((slicer.mrmlScene.NodeRemovedEvent,), self._on_node_removed)
        self._removals.watch([slicer.mrmlScene])
        self._windows = Watcher((vtk.vtkCommand.ModifiedEvent,), self._share_window)
        self._points = Watcher((slicer.vtkMRMLMarkupsNode.PointModifiedEvent,), self._measure_landmarks)
        self._region_count, self._is_in_views = 0, False
        on_click(self.ui.showButton, lambda: self.load(self.ui.caseBox.currentText))
        on_change(self.ui.viewBox, self.enter)
        on_change(self.ui.patchesBox, self.enter)
        on_change(self.ui.fadeSlider, lambda: self._set_opacity(self.ui.fadeSlider.value / 100))
        on_change(self.ui.thresholdSlider, self._mark_patches)
        on_change(self.ui.normalPointsSelector, self._choose_landmarks)
        on_change(self.ui.lowPointsSelector, self._choose_landmarks)
        on_click(self.ui.lungButton, lambda: self._set_window("lung"))
        on_click(self.ui.softTissueButton, lambda: self._set_window("abdomen"))
        on_click(self.ui.worstButton, self._jump)
        self.on_action(self.ui.excludeButton, self._exclude)
        self.on_action(self.ui.includeButton, lambda: scene.remove_nodes(exclusions.roi_nodes()))
        self.on_edit(self.ui.reviewBox, self._review)

    @property
    def threshold(self) -> float:
        return float(self.ui.thresholdSlider.value / 100)

    @property
    def fit(self) -> Fit | None:
        return self._fit if self._fit and self._fit.is_whole() else None

    def needs(self) -> str:
        return "" if self.ui.caseBox.count else "Register a case in step 2."

    def command(self) -> list[object]:
        case = next(each for each in self.panel.cohort if each.case == self.ui.caseBox.currentText)
        series = [f"--series-{role}={n}" for role, n in (("normal", case.series_normal), ("low", case.series_low)) if n]
        output = self.project.folder / "fits" / self.project.registration(case.case).name
        return ["register", case.normal, case.low, *series, "-o", output, *self.panel.register.options()]

    def fill(self) -> None:
        set_items(self.ui.caseBox, [each for each in self.panel.register.pairs() if self.project.is_registered(each)])
        case = next((each for each in self.panel.cohort if self.fit and _is_same_pair(each, self.fit.case)), None)
        if not case and not self.panel.cohort_error:
            self._fit = None
        self.ui.controls.enabled = bool(case)
        self.ui.reviewBox.currentIndex = _REVIEWS.index(case.review) if case else 0
        self.ui.reportLabel.text = _summary(self.fit) if self.fit else ""
        self._mark_patches()

    def load(self, label: str) -> None:
        self.tasks.close()
        self.tasks.run(self._load(label))

    def enter(self) -> None:
        mode = self.ui.viewBox.currentIndex
        self.ui.legendLabel.text = fit_views.LEGENDS[mode]
        self.ui.fadeSlider.visible = mode == fit_views.FADE
        if (fit := self.fit) and not self.panel.loading:
            fit_views.show_fit(fit, mode, fade=self.ui.fadeSlider.value / 100)
            views.show_labels(fit.nodes["patches"], opacity=0.3 * self.ui.patchesBox.checked)
            self._flicker.start(_FLICKER_MS)
            self._is_in_views = True

    def leave(self) -> None:
        """Other modules expect grey volumes and plain blending."""
        self._flicker.stop()
        self._flush()
        if self._is_in_views:
            self._is_in_views = False
            fit_views.set_colours(self._nodes, fit_views.FADE)
            views.hide_overlays()
            views.show_labels(self._nodes["patches"], opacity=0)

    def forget(self) -> None:
        self.leave()
        self._fit = None
        scene.remove_nodes(exclusions.roi_nodes())
        scene.remove_nodes(list(self._nodes.values()))
        self._nodes = {}

    def stop(self) -> None:
        super().stop()
        self.leave()
        self._fit, self._nodes = None, {}

    def close(self) -> None:
        super().close()
        self.leave()
        for watcher in (self._regions, self._removals, self._windows, self._points):
            watcher.watch([])

    def _load(self, label: str) -> Steps[str]:
        self.forget()
        case = self.project.case(label)
        fit = yield from load_fit(case, self.project.registration(label), self.panel.register.preset, self._nodes)
        boxes = read_boxes(case.exclude) if case.exclude else []
        for box in boxes:
            exclusions.add_roi(box)
        self._fit, self._excluded, self._worst = fit, fit.excluded(boxes), None
        self._watch_regions()
        self._windows.watch([fit.nodes["normal"].GetDisplayNode()])
        self.ui.caseBox.currentText = label
        if self.panel.is_entered:
            self.panel.show(self)
            self.enter()
        self._measure_landmarks()
        return ""

    def _mark_patches(self) -> None:
        text = f"SSIM above {self.threshold:.2f}"
        if fit := self.fit:
            count, shares = fit.mark_patches(self.threshold, self._excluded)
            listed = ", ".join(f"{name} {share:.0%}" for name, share in shares.items() if share is not None)
            text += f": {count} patches (blue); {listed}."
        self.ui.patchesLabel.text = text

    def _set_opacity(self, opacity: float) -> None:
        if self.fit:
            views.set_overlay_opacity(opacity)

    def _flick(self) -> None:
        if self.ui.viewBox.currentIndex == fit_views.FLICKER:
            self._set_opacity(next(self._opacities))
            self._flicker.start(_FLICKER_MS)

    def _set_window(self, name: str) -> None:
        if fit := self.fit:
            views.set_window(fit_views.scan_nodes(fit), WINDOWS[name])

    def _share_window(self) -> None:
        if fit := self.fit:
            views.match_windows(self._windows.sender, fit_views.scan_nodes(fit))

    def _jump(self) -> None:
        if fit := self.fit:
            self._worst = self._worst or cycle(fit.maps.worst(_WORST_PLACES))
            if place := next(self._worst, None):
                views.jump_to(fit.in_ras(place))

    def _choose_landmarks(self) -> None:
        self._points.watch([self.ui.normalPointsSelector.currentNode(), self.ui.lowPointsSelector.currentNode()])
        self._measure_landmarks()

    def _measure_landmarks(self) -> None:
        lists, text = (self.ui.normalPointsSelector.currentNode(), self.ui.lowPointsSelector.currentNode()), ""
        if (fit := self.fit) and all(lists):
            try:
                errors = fit.landmark_errors(*lists)
                text = f"Error of {len(errors)} landmarks: mean {errors.mean():.2f} mm, worst {errors.max():.2f} mm."
            except InputError as error:
                text = str(error)
        self.ui.landmarkLabel.text = text

    def _review(self) -> None:
        if fit := self.fit:
            self.project.change(fit.case.case, review=_REVIEWS[self.ui.reviewBox.currentIndex])

    def _exclude(self) -> None:
        exclusions.add_roi(
            Geometry.from_parts(spacing=_NEW_REGION_MM, origin=FLIP_RAS_LPS[:3, :3] @ views.view_center())
        )
        self._save_regions()

    def _watch_regions(self) -> None:
        self._regions.watch(rois := exclusions.roi_nodes())
        self._region_count = len(rois)

    def _on_node_removed(self) -> None:
        if self._fit and len(exclusions.roi_nodes()) != self._region_count:
            self._save_soon.start(0)

    def _flush(self) -> None:
        if self._save_soon.active:
            self._save_soon.stop()
            self.attempt(self._save_regions)

    def _save_regions(self) -> None:
        if fit := self.fit:  # Not when the user is emptying the scene.
            self._watch_regions()
            self._excluded = fit.excluded(exclusions.boxes())
            exclusions.save(self.project, fit.case.case)


def _is_same_pair(first: Case, second: Case) -> bool:
    return all(getattr(first, name) == getattr(second, name) for name in ("case", *SCAN_COLUMNS))


def _summary(fit: Fit) -> str:
    report = fit.report
    lines = [
        f"{fit.case.case}{', simulated' * report['simulated']}: {report['folded_fraction']:.2%} of the tissue folds."
    ]
    lines += [f"PROBLEM: {each} It is held back unless you accept it." for each in report["problems"]]
    return "\n".join([*lines, *report["notes"]])
