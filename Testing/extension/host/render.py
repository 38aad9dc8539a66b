"""Pictures of the panel and of slicer-core's slice views. The table and the plot are redrawn from their nodes."""

import io

import numpy as np
import slicer
import vtk
from matplotlib.figure import Figure
from PIL import Image, ImageQt
from vtk.util import numpy_support

from Testing.extension.host import user


class SliceView:
    def __init__(self, name):
        self.logic = user.slice_logic(name)
        self.window, renderer, self.mapper = vtk.vtkRenderWindow(), vtk.vtkRenderer(), vtk.vtkImageMapper()
        self.window.SetOffScreenRendering(True)
        self.window.SetSize(self.logic.GetSliceNode().GetDimensions()[:2])
        self.window.AddRenderer(renderer)
        self.interactor = vtk.vtkGenericRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.mapper.SetColorWindow(255)
        self.mapper.SetColorLevel(127.5)
        actor = vtk.vtkActor2D()
        actor.SetMapper(self.mapper)
        actor.GetProperty().SetDisplayLocationToBackground()
        renderer.AddViewProp(actor)
        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        factory.SetMRMLApplicationLogic(slicer.app.applicationLogic())
        if not factory.IsDisplayableManagerRegistered("vtkMRMLMarkupsDisplayableManager"):
            factory.RegisterDisplayableManager("vtkMRMLMarkupsDisplayableManager")
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.Initialize(factory, renderer)
        self.managers.SetMRMLDisplayableNode(self.logic.GetSliceNode())

    def picture(self):
        self.mapper.SetInputConnection(self.logic.GetImageDataConnection())
        self.window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self.window)
        grab.ReadFrontBufferOff()
        grab.Update()
        pixels = numpy_support.vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
        return Image.fromarray(pixels.reshape(*self.window.GetSize()[::-1], -1)[::-1].copy())


def table_and_plot(size):
    selection = slicer.app.applicationLogic().GetSelectionNode()
    figure = Figure(figsize=np.divide(size, 100), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.axis("off")
    if table := slicer.mrmlScene.GetNodeByID(selection.GetActiveTableID() or ""):
        header = [table.GetColumnName(n) for n in range(table.GetNumberOfColumns())]
        rows = [[label, *values] for label, values in user.table_rows(table.GetName()).items()][:12]
        drawn = left.table(rows, colLabels=header, loc="upper center", cellLoc="left")
        drawn.auto_set_column_width(range(len(header)))
    if chart := slicer.mrmlScene.GetNodeByID(selection.GetActivePlotChartID() or ""):
        for series in map(chart.GetNthPlotSeriesNode, range(chart.GetNumberOfPlotSeriesNodes())):
            x, y = (
                slicer.util.arrayFromTableColumn(series.GetTableNode(), name)
                for name in (series.GetXColumnName(), series.GetYColumnName())
            )
            right.plot(x, y, color=series.GetColor(), label=series.GetName(), linewidth=1)
        right.set(xlabel=chart.GetXAxisTitle(), ylabel=chart.GetYAxisTitle())
        right.legend()
    figure.savefig(buffer := io.BytesIO())
    return Image.open(buffer)


def save_window(widget, views, path, *, with_plot=False):
    user.idle()
    widget.parent.resize(480, widget.parent.heightForWidth(480))
    user.idle()
    panel, pictures = ImageQt.fromqpixmap(widget.parent.real.grab()), [view.picture() for view in views]
    width, height = sum(each.width for each in pictures), pictures[0].height
    sheet = Image.new("RGB", (panel.width + width, max(panel.height, height + 300 * with_plot)), "#efefef")
    sheet.paste(panel)
    for index, picture in enumerate(pictures):
        sheet.paste(picture, (panel.width + index * picture.width, 0))
    if with_plot:
        sheet.paste(table_and_plot((width, 300)), (panel.width, height))
    sheet.save(path, optimize=True, quality=85)
