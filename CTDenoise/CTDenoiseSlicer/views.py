"""Arranging the slice views. It works on MRML alone, so it is harmless without a main window."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import slicer
from numpy.typing import NDArray

from CTDenoiseSlicer.volumes import Node, voxels_of, world_to_indices

LEFT, RIGHT = "Red", "Yellow"
_MEASURING_LAYOUT_ID = 5731
_MEASURING_LAYOUT = """
<layout type="vertical" split="true">
 <item splitSize="600"><layout type="horizontal">
  <item><view class="vtkMRMLSliceNode" singletontag="Red"/></item>
  <item><view class="vtkMRMLSliceNode" singletontag="Yellow"/></item>
 </layout></item>
 <item splitSize="400"><layout type="horizontal">
  <item><view class="vtkMRMLTableViewNode" singletontag="TableView1"/></item>
  <item><view class="vtkMRMLPlotViewNode" singletontag="PlotView1"/></item>
 </layout></item>
</layout>"""
_LARGEST_BOX = 2**23


def register_layout() -> None:
    """At start-up, since a saved scene may ask for it."""
    layout = _layout_node()
    if layout and not layout.IsLayoutDescription(_MEASURING_LAYOUT_ID):
        layout.AddLayoutDescription(_MEASURING_LAYOUT_ID, _MEASURING_LAYOUT)


class Layers(NamedTuple):
    background: Node
    foreground: Node = None


def show_side_by_side(left: Layers, right: Layers, *, opacity: float = 0.0, added: bool = False) -> None:
    """Two linked views of the place that the left one shows. With `added`, the layers' colours add up.

    Slicer's controllers pass any opacity on to the linked views, so both always get the same.
    """
    layout = _layout_node()
    if layout and layout.GetViewArrangement() != _MEASURING_LAYOUT_ID:
        _arrange(slicer.vtkMRMLLayoutNode.SlicerLayoutSideBySideView)
    first, second = _logic(LEFT), _logic(RIGHT)
    if not (first and second):
        return
    for logic, (background, foreground) in ((first, left), (second, right)):
        composite = logic.GetSliceCompositeNode()
        composite.SetBackgroundVolumeID(background.GetID())
        composite.SetForegroundVolumeID(foreground.GetID() if foreground else None)
        composite.SetForegroundOpacity(opacity)
        composite.SetCompositing(composite.Add if added else composite.Alpha)
        composite.SetLinkedControl(True)
        composite.SetHotLinkedControl(True)
    indices = world_to_indices(left.background)(view_center()[None])[0]
    if (indices < -0.5).any() or (indices > np.array(voxels_of(left.background).shape[::-1]) - 0.5).any():
        first.FitSliceToAll()
    leader, follower = first.GetSliceNode(), second.GetSliceNode()
    follower.GetSliceToRAS().DeepCopy(leader.GetSliceToRAS())
    follower.SetXYZOrigin(leader.GetXYZOrigin())
    width, height, _ = follower.GetDimensions()
    # A view that changes size keeps its height in mm, and the new layout is about to resize both.
    _, down, depth = leader.GetFieldOfView()
    follower.SetFieldOfView(down * width / height, down, depth)
    follower.UpdateMatrices()


def remember() -> Callable[[], None]:
    """Returns what brings back the present layout, and the layers of both views."""
    names = "BackgroundVolumeID", "ForegroundVolumeID", "ForegroundOpacity", "Compositing", "LinkedControl"
    settings = [(each, name, getattr(each, f"Get{name}")()) for each in _composites() for name in names]
    arrangement = layout.GetViewArrangement() if (layout := _layout_node()) else 0

    def restore() -> None:
        _arrange(arrangement)
        for composite, name, value in settings:
            is_gone = isinstance(value, str) and not slicer.mrmlScene.GetNodeByID(value)
            getattr(composite, f"Set{name}")(None if is_gone else value)

    return restore


def set_overlay_opacity(opacity: float) -> None:
    for composite in _composites():
        composite.SetForegroundOpacity(opacity)


def hide_overlays() -> None:
    for composite in _composites():
        composite.SetForegroundOpacity(0)
        composite.SetCompositing(composite.Alpha)


def show_labels(labels: Node, *, opacity: float) -> None:
    """On the right-hand view. With an opacity of 0, they are taken off it."""
    for right in _composites()[1:]:
        if opacity or right.GetLabelVolumeID() == labels.GetID():
            right.SetLabelVolumeID(labels.GetID() if opacity else None)
            for composite in _composites():
                composite.SetLabelOpacity(opacity or 1)


def show_table_and_plot(table: Node, chart: Node) -> None:
    register_layout()
    _arrange(_MEASURING_LAYOUT_ID)
    application = slicer.app.applicationLogic()
    application.GetSelectionNode().SetActiveTableID(table.GetID() if table else None)
    application.GetSelectionNode().SetActivePlotChartID(chart.GetID() if chart else None)
    application.PropagateTableSelection()
    application.PropagatePlotChartSelection()


def set_window(nodes: list[Node], window: tuple[float, float]) -> None:
    for display in filter(None, (node.GetDisplayNode() for node in nodes if node)):
        display.SetAutoWindowLevel(False)
        display.SetWindowLevelMinMax(*window)


def match_windows(changed: Node, nodes: list[Node]) -> None:
    """Give the volumes the window of a display node, so that no difference between them is the window's."""
    window = changed.GetWindowLevelMin(), changed.GetWindowLevelMax()
    for node in filter(None, nodes):
        display = node.GetDisplayNode()
        if display and not np.allclose(window, (display.GetWindowLevelMin(), display.GetWindowLevelMax())):
            set_window([node], window)


def jump_to(point: NDArray) -> None:
    for logic in filter(None, map(_logic, (LEFT, RIGHT))):
        logic.GetSliceNode().JumpSliceByCentering(*point)


def view_normal() -> NDArray[np.float64]:
    return _slice_to_ras()[:3, 2]


def view_center() -> NDArray[np.float64]:
    return _slice_to_ras()[:3, 3]


def start_placing(markup: Node) -> None:
    """The user's next clicks in a view place this markup's points."""
    application = slicer.app.applicationLogic()
    application.GetSelectionNode().SetReferenceActivePlaceNodeClassName(markup.GetClassName())
    application.GetSelectionNode().SetActivePlaceNodeID(markup.GetID())
    interaction = application.GetInteractionNode()
    interaction.SetPlaceModePersistence(0)
    interaction.SetCurrentInteractionMode(interaction.Place)


def visible_boxes(node: Node) -> Iterator[tuple[slice, ...]]:
    """For each slice view of this volume, the voxels on screen. A steep oblique cut is too large to count."""
    shape, to_indices = voxels_of(node).shape, world_to_indices(node)
    for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
        logic = _logic(view.GetLayoutName())
        composite = logic.GetSliceCompositeNode() if logic else None
        if not composite or node.GetID() not in (composite.GetBackgroundVolumeID(), composite.GetForegroundVolumeID()):
            continue
        width, height, _ = view.GetDimensions()
        corners = np.array(
            [view.GetXYToRAS().MultiplyPoint((x, y, 0, 1))[:3] for x, y in product((0, width), (0, height))]
        )
        indices = to_indices(corners)[:, ::-1]
        low, high = (np.clip(end, 0, shape).astype(int) for end in (indices.min(axis=0), indices.max(axis=0) + 2))
        if np.prod(high - low, dtype=np.int64) <= _LARGEST_BOX:
            yield tuple(map(slice, low, high))


def _arrange(arrangement: int) -> None:
    if layout := _layout_node():
        layout.RemoveAllMaximizedViewNodes()
        layout.SetViewArrangement(arrangement)


def _slice_to_ras() -> NDArray[np.float64]:
    logic = _logic(LEFT)
    return np.asarray(slicer.util.arrayFromVTKMatrix(logic.GetSliceNode().GetSliceToRAS())) if logic else np.eye(4)


def _composites() -> list[Node]:
    return [logic.GetSliceCompositeNode() for logic in map(_logic, (LEFT, RIGHT)) if logic]


def _logic(name: str) -> Node:
    return slicer.app.applicationLogic().GetSliceLogicByLayoutName(name)


def _layout_node() -> Node:
    return slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLLayoutNode")
