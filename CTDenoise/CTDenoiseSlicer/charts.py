"""Rows and curves as Slicer tables and plots."""

from collections.abc import Sequence

import numpy as np
import slicer
import vtk
from numpy.typing import NDArray
from vtk.util import numpy_support

from CTDenoiseSlicer import scene
from CTDenoiseSlicer.volumes import Node

# Told apart with any kind of colour vision.
_COLORS = ((0.55, 0.55, 0.55), (0.0, 0.45, 0.7), (0.84, 0.37, 0.0), (0.0, 0.62, 0.45), (0.8, 0.47, 0.65))


def update_table(name: str, rows: Sequence[Sequence[object]]) -> Node:
    """The first row is the header."""
    node = scene.ensure_node("vtkMRMLTableNode", name, name)
    table = vtk.vtkTable()
    for title, *cells in zip(*rows, strict=True):
        column = vtk.vtkStringArray()
        column.SetName(_unused(str(title), table))
        for cell in cells:
            column.InsertNextValue(str(cell))
        table.AddColumn(column)
    with slicer.util.NodeModify(node):
        node.SetAndObserveTable(table)
        node.SetUseColumnTitleAsColumnHeader(True)
        node.SetLocked(True)
    return node


def update_chart(name: str, x: NDArray, curves: Sequence[tuple[str, NDArray]], *, x_title: str, y_title: str) -> Node:
    """A NaN breaks a curve."""
    table = vtk.vtkTable()
    for title, values in ((x_title, x), *curves):
        column = numpy_support.numpy_to_vtk(np.asarray(values, float), deep=True)
        column.SetName(_unused(title, table))
        table.AddColumn(column)
    data = scene.ensure_node("vtkMRMLTableNode", f"{name} data", f"{name} data")
    series = scene.nodes_with_role("vtkMRMLPlotSeriesNode", name)
    scene.remove_nodes(series[len(curves) :])
    series = series[: len(curves)] + [
        scene.add_node("vtkMRMLPlotSeriesNode", name, name) for _ in curves[len(series) :]
    ]
    data.SetAndObserveTable(table)
    chart = scene.ensure_node("vtkMRMLPlotChartNode", name, name)
    with slicer.util.NodeModify(chart):
        chart.SetXAxisTitle(x_title)
        chart.SetYAxisTitle(y_title)
        for index, curve in enumerate(series):
            with slicer.util.NodeModify(curve):
                curve.SetName(table.GetColumnName(index + 1))
                curve.SetAndObserveTableNodeID(data.GetID())
                curve.SetPlotType(curve.PlotTypeScatter)
                curve.SetMarkerStyle(curve.MarkerStyleNone)
                curve.SetXColumnName(x_title)
                curve.SetYColumnName(table.GetColumnName(index + 1))
                curve.SetColor(*_COLORS[index % len(_COLORS)])
            if not chart.HasPlotSeriesNodeID(curve.GetID()):
                chart.AddAndObservePlotSeriesNodeID(curve.GetID())
    return chart


def _unused(title: str, table: Node) -> str:
    """A column replaces another of the same name, and volumes may share one."""
    return _unused(f"{title}'", table) if table.GetColumnByName(title) else title
