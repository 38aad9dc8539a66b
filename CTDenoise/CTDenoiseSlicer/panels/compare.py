"""Looking at a result beside its original, and choosing its strength."""

from typing import Any

import slicer
import vtk

from ctdenoise.quality.windows import WINDOWS
from CTDenoiseSlicer import scene, views
from CTDenoiseSlicer.panels.base import Section, Watcher, on_change, on_click, single_shot
from CTDenoiseSlicer.results import MODEL_ATTRIBUTE, DenoisedVolume
from CTDenoiseSlicer.sample_data import RESOURCES
from CTDenoiseSlicer.tasks import Steps, finish
from CTDenoiseSlicer.views import Layers
from CTDenoiseSlicer.volumes import Node, sampler_of

_FADE, _REMOVED = 1, 2
_REGION = "vtkMRMLMarkupsFiducialNode", "noise region"


class CompareSection(Section):
    ui_file = RESOURCES / "UI" / "CTDenoiseCompare.ui"
    saved = ("resultSelector", "viewBox", "fadeSlider", "regionSizeBox")

    def __init__(self, panel: Any) -> None:
        super().__init__(panel)
        self.ui.resultSelector.addAttribute("vtkMRMLScalarVolumeNode", MODEL_ATTRIBUTE)
        self._blending: Steps[None] | None = None
        self._blend_more = single_shot(self._continue_blending)
        self._showing = False
        self._region_moves = Watcher((slicer.vtkMRMLMarkupsNode.PointModifiedEvent,), self._measure_region)
        self._window_changes = Watcher((vtk.vtkCommand.ModifiedEvent,), self._share_window)
        on_change(self.ui.resultSelector, self._on_result_chosen)
        on_change(self.ui.viewBox, self._arrange_views)
        on_change(self.ui.fadeSlider, lambda: views.set_overlay_opacity(self.ui.fadeSlider.value / 100))
        on_change(self.ui.strengthSlider, self._on_strength_moved)
        on_change(self.ui.regionSizeBox, self._measure_region)
        on_click(self.ui.showButton, self._arrange_views)
        on_click(self.ui.lungButton, lambda: self._set_window("lung"))
        on_click(self.ui.softTissueButton, lambda: self._set_window("abdomen"))
        on_click(self.ui.regionButton, self._place_region)

    @property
    def result(self) -> DenoisedVolume | None:
        node = self.ui.resultSelector.currentNode()
        return DenoisedVolume(node) if node else None

    def show(self, result: DenoisedVolume) -> None:
        self.ui.resultSelector.setCurrentNode(result.node)
        self.refresh()
        self._arrange_views()

    def settle(self) -> None:
        """Bring every voxel to the strength on screen, before it is measured or exported."""
        if self._blending:
            finish(self._blending)
        self._blending = None

    def refresh(self) -> None:
        result = self.result
        self.ui.controls.enabled = bool(result)
        self.ui.strengthSlider.enabled = bool(result and result.is_adjustable())
        self.ui.fadeSlider.visible = self.ui.fadeLabel.visible = self.ui.viewBox.currentIndex == _FADE
        if result:
            self._showing = True
            self.ui.strengthSlider.value = round(100 * result.strength)
            self._showing = False
        self.ui.strengthLabel.text = f"{self.ui.strengthSlider.value} %" if result else ""
        self._region_moves.watch([scene.find_node(*_REGION)])
        self._window_changes.watch([node.GetDisplayNode() for node in self._compared() if node])
        self._measure_region()

    def stop(self) -> None:
        self._blending = None

    def close(self) -> None:
        self.settle()
        self._region_moves.watch([])
        self._window_changes.watch([])

    def _on_result_chosen(self) -> None:
        if self.panel.loading:
            return
        self.settle()
        self.refresh()
        self.panel.export.refresh()
        self._arrange_views()

    def _on_strength_moved(self) -> None:
        if self._showing or not self.result:
            return
        if not self.result.is_adjustable():
            self.refresh()
            return
        self.ui.strengthLabel.text = f"{self.ui.strengthSlider.value} %"
        self._blending = self.result.set_strength(self.ui.strengthSlider.value / 100)
        self._continue_blending()

    def _continue_blending(self) -> None:
        if self._blending and next(self._blending, None):
            self._blend_more.start(0)
            return
        self._blending = None
        self._measure_region()
        self.panel.contrast.refresh()

    def _arrange_views(self) -> None:
        mode, result = self.ui.viewBox.currentIndex, self.result
        self.ui.fadeSlider.visible = self.ui.fadeLabel.visible = mode == _FADE
        if self.panel.loading or not (result and result.original):
            return
        if mode == _REMOVED and result.removed:
            views.show_side_by_side(Layers(result.node), Layers(result.removed))
        else:
            left = Layers(result.original, result.node if mode == _FADE else None)
            views.show_side_by_side(left, Layers(result.node), opacity=self.ui.fadeSlider.value / 100)

    def _compared(self) -> list[Node]:
        return [result.original, result.node] if (result := self.result) else []

    def _set_window(self, name: str) -> None:
        views.set_window(self._compared(), WINDOWS[name])

    def _share_window(self) -> None:
        if not (self.panel.loading or self._showing):
            self._showing = True
            views.match_windows(self._window_changes.sender, self._compared())
            self._showing = False

    def _place_region(self) -> None:
        region = scene.ensure_node(*_REGION, "Noise region")
        region.RemoveAllControlPoints()
        region.CreateDefaultDisplayNodes()
        display = region.GetDisplayNode()
        display.SetGlyphType(display.Circle2D)
        display.SetUseGlyphScale(False)
        display.SetOpacity(0.3)
        display.SetPointLabelsVisibility(False)
        self.refresh()
        views.start_placing(region)

    def _measure_region(self) -> None:
        region, result, lines = scene.find_node(*_REGION), self.result, []
        diameter = self.ui.regionSizeBox.value
        if region and region.GetDisplayNode():
            region.GetDisplayNode().SetGlyphSize(diameter)
        if result and result.is_adjustable() and len(centers := scene.placed_points(region)):
            for name, node in (("Original", result.original), ("Denoised", result.node)):
                values = sampler_of(node).disc(centers[-1], diameter / 2, views.view_normal())
                lines.append(
                    f"{name}: mean {values.mean():.1f} HU, SD {values.std():.1f}" if values.size else f"{name}: outside"
                )
        self.ui.regionLabel.text = "\n".join(lines)
        self.ui.regionLabel.visible = bool(lines)
