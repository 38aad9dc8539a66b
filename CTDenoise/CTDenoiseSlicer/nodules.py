"""The lines across a nodule, as markups, and their contrast in any volumes."""

from collections.abc import Sequence

import numpy as np
import slicer
from numpy.typing import ArrayLike, NDArray

from ctdenoise.quality.contrast import Contrast, measure_contrast, radial_lines
from ctdenoise.quality.contrast_table import contrast_rows
from CTDenoiseSlicer import charts, scene, views
from CTDenoiseSlicer.volumes import FLIP_RAS_LPS, Node, sampler_of

_POINT, _LINE = "vtkMRMLMarkupsFiducialNode", "vtkMRMLMarkupsLineNode"
_CENTER, _RADIAL, _DRAWN = "nodule centre", "radial line", "drawn line"
_TABLE = "Nodule contrast"
_LINE_COLOR = (0.2, 0.9, 0.3)


def center_node() -> Node:
    return scene.find_node(_POINT, _CENTER)


def line_nodes() -> list[Node]:
    return [node for role in (_RADIAL, _DRAWN) for node in scene.nodes_with_role(_LINE, role)]


def new_center() -> Node:
    """An empty point, in place of the last nodule's."""
    clear()
    return _styled(scene.add_node(_POINT, _CENTER, "Nodule"))


def new_drawn_line() -> Node:
    return _styled(scene.add_node(_LINE, _DRAWN, "Profile"))


def clear() -> None:
    scene.remove_nodes([center_node(), *line_nodes()])


def lay_radial_lines(center: NDArray, *, count: int, length: float) -> None:
    """In the plane of the left view."""
    nodes = scene.nodes_with_role(_LINE, _RADIAL)
    scene.remove_nodes(nodes[count:])
    nodes = nodes[:count] + [_styled(scene.add_node(_LINE, _RADIAL, "Radial")) for _ in range(count - len(nodes))]
    for node, ends in zip(nodes, radial_lines_in_ras(center, count, length, views.view_normal()), strict=True):
        slicer.util.updateMarkupsControlPointsFromArray(node, ends, world=True)


def radial_lines_in_ras(center: ArrayLike, count: int, length: float, normal: NDArray) -> NDArray:
    """Laid out in LPS, so that they are the very lines of the command line."""
    flip = FLIP_RAS_LPS[:3, :3]
    return radial_lines(np.asarray(center) @ flip, radius=length, count=count, normal=normal @ flip) @ flip


def keep_centered() -> bool:
    """Carry the radial lines, as the user has edited them, along with the centre. False if there are none.

    The centre and the start of every line lie on one spot, and a drag there grabs any one of them.
    """
    nodes = [node for node in scene.nodes_with_role(_LINE, _RADIAL) if len(scene.placed_points(node)) == 2]
    if not (nodes and len(centers := scene.placed_points(center_node()))):
        return bool(nodes)
    lines = placed_lines(nodes)
    held = np.vstack([centers[-1], lines[:, 0]])
    before = np.median(held, axis=0) if len(nodes) > 1 else held[0]
    center = held[np.linalg.norm(held - before, axis=1).argmax()] if len(nodes) > 1 else before
    if not np.allclose(held, center):
        center_node().SetNthControlPointPositionWorld(0, center)
        for node, (_, end) in zip(nodes, lines, strict=True):
            slicer.util.updateMarkupsControlPointsFromArray(node, np.array([center, end + center - before]), world=True)
    return True


def placed_lines(nodes: Sequence[Node]) -> NDArray:
    return np.array([ends for node in nodes if len(ends := scene.placed_points(node)) == 2])


def measure(volumes: Sequence[Node], lines: NDArray) -> list[Contrast]:
    return measure_contrast([sampler_of(node) for node in volumes], lines, normal=views.view_normal())


def is_published() -> bool:
    return bool(scene.find_node("vtkMRMLTableNode", _TABLE))


def publish(names: Sequence[str], results: Sequence[Contrast]) -> tuple[Node, Node]:
    """Put the results in the scene's table and plot. Each volume's profiles share one colour."""

    def joined(parts: list[NDArray]) -> NDArray:
        return np.concatenate([np.append(part, np.nan) for part in parts] or [np.empty(0)])

    distances = joined([line.distances for line in results[0].lines] if results else [])
    curves = [(name, joined([line.profile for line in each.lines])) for name, each in zip(names, results, strict=True)]
    return (
        charts.update_table(_TABLE, contrast_rows(names, results)),
        charts.update_chart("Nodule profiles", distances, curves, x_title="Distance (mm)", y_title="HU"),
    )


def _styled(node: Node) -> Node:
    """Thin and unlabelled, so that a 3 mm nodule stays visible beneath."""
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetPointLabelsVisibility(False)
    display.SetPropertiesLabelVisibility(False)
    display.SetSelectedColor(*_LINE_COLOR)
    display.SetGlyphScale(1.2)
    return node
