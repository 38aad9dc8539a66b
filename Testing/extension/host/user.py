"""What a user does in Slicer, for tests, benchmarks and screenshots."""

import importlib
import time
from types import SimpleNamespace

import numpy as np
import qt
import slicer
from PySide6 import QtCore, QtTest

import ctdenoise
from CTDenoiseSlicer import views
from CTDenoiseSlicer.sample_data import add_scan
from Testing.extension.host import pythonqt


def open_module(name):
    module = importlib.import_module(name)
    getattr(module, name)(SimpleNamespace())
    slicer.app.signals.startupCompleted.emit()
    parent = qt.QWidget()
    parent.setLayout(qt.QVBoxLayout())
    widget = getattr(module, f"{name}Widget")(parent)
    widget.setup()
    widget.enter()
    parent.resize(440, 800)
    parent.show()
    return widget


def close_module(widget):
    widget.cleanup()
    widget.parent.deleteLater()
    QtCore.QCoreApplication.sendPostedEvents(None, QtCore.QEvent.Type.DeferredDelete)


def click(button):
    assert button.enabled and button.visible, f"{button.objectName} cannot be clicked"
    QtTest.QTest.mouseClick(button.real, QtCore.Qt.MouseButton.LeftButton)


def wait_until(condition, *, seconds=120):
    """Run the event loop, and return its longest stall in seconds."""
    deadline, longest = time.monotonic() + seconds, 0
    while True:
        started = time.monotonic()
        slicer.qt_application.processEvents()
        longest = max(longest, time.monotonic() - started)
        if pythonqt.slot_errors:
            raise pythonqt.slot_errors.pop()
        if condition():
            return longest
        assert time.monotonic() < deadline, "timed out"
        if time.monotonic() - started < 0.001:
            time.sleep(0.004)


def idle(seconds=0.1):
    end = time.monotonic() + seconds
    return wait_until(lambda: time.monotonic() > end)


def run(section, button):
    """Click, and wait for the section's task. Returns what its status line then says."""
    click(button)
    wait_until(lambda: not section.tasks.busy, seconds=900)
    return section.tasks.ui.statusLabel.text


def click_in_view(*points):
    """Place points of whichever markup is waiting for them."""
    application = slicer.app.applicationLogic()
    assert application.GetInteractionNode().GetCurrentInteractionMode() == slicer.vtkMRMLInteractionNode.Place
    markup = slicer.mrmlScene.GetNodeByID(application.GetSelectionNode().GetActivePlaceNodeID())
    for point in points:
        markup.AddControlPointWorld(np.asarray(point, float))
    application.GetInteractionNode().SwitchToViewTransformMode()
    idle()
    return markup


def load_dicom(folder, name="CT"):
    """As the DICOM module leaves it: under a study, and naming its instances."""
    scan = ctdenoise.read(folder)
    slicer.dicomDatabase.import_folder(folder)
    node = add_scan(scan, name)
    node.SetAttribute("DICOM.instanceUIDs", " ".join(frame.header.SOPInstanceUID for frame in scan.frames))
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    patient = hierarchy.CreateSubjectItem(hierarchy.GetSceneItemID(), "Patient")
    hierarchy.CreateItem(hierarchy.CreateStudyItem(patient, "Study"), node)
    return node


def load_file(path):
    """With Slicer's own reader, as Add Data does."""
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", path.stem)
    storage = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLVolumeArchetypeStorageNode")
    storage.SetFileName(str(path))
    node.SetAndObserveStorageNodeID(storage.GetID())
    assert storage.ReadData(node)
    return node


def slice_logic(name=views.LEFT):
    return slicer.app.applicationLogic().GetSliceLogicByLayoutName(name)


def table_rows(name):
    table = slicer.util.getFirstNodeByClassByName("vtkMRMLTableNode", name)
    cells = [
        [table.GetCellText(row, n) for n in range(table.GetNumberOfColumns())] for row in range(table.GetNumberOfRows())
    ]
    return {label: values for label, *values in cells}
