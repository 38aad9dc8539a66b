"""What the desktop application adds to slicer-core: the scene's set-up, `slicer.app`, and its Python modules."""

import os
import shutil
import sys
import tempfile
import unittest
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pydicom
import slicer
import slicer.util
import vtk
from packaging.requirements import Requirement
from PySide6 import QtCore, QtWidgets

from Testing.extension.host import pythonqt, widgets

REPOSITORY = Path(__file__).parents[3]


class _Signals(QtCore.QObject):
    startupCompleted = QtCore.Signal()


class Application:
    majorVersion, minorVersion = 5, 12

    def __init__(self, logic, *, main_window):
        self._logic, self._main_window = logic, main_window
        self.signals = _Signals()
        self.connect = pythonqt.wrap(self.signals).connect
        self.errors_shown, self.questions, self.confirm, self.samples = [], [], True, {}
        self.clipboard_text = ""

    def applicationLogic(self):
        return self._logic

    def layoutManager(self):
        return SimpleNamespace(mrmlSliceLogics=self._logic.GetSliceLogics) if self._main_window else None

    def clipboard(self):
        return SimpleNamespace(setText=lambda text: setattr(self, "clipboard_text", text))

    def testingEnabled(self):
        return False


class Database:
    """ctkDICOMDatabase, as far as the extension uses it."""

    isOpen = True

    def __init__(self, folder):
        self.folder, self.files = folder, {}

    def fileForInstance(self, uid):
        return self.files.get(uid, "")

    def import_folder(self, folder, dicomDatabase=None, copyFiles=False):
        for path in Path(folder).iterdir():
            uid = pydicom.dcmread(path, stop_before_pixels=True).SOPInstanceUID
            self.files[uid] = str(shutil.copy(path, self.folder / uid) if copyFiles else path)
        return True


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        pass


class ScriptedLoadableModuleLogic:
    def getParameterNode(self):
        tag = type(self).__name__.removesuffix("Logic")
        if not (node := slicer.mrmlScene.GetSingletonNode(tag, "vtkMRMLScriptedModuleNode")):
            node = slicer.vtkMRMLScriptedModuleNode()
            node.SetSingletonTag(tag)
            slicer.mrmlScene.AddNode(node)
        return node


def start(*, main_window=True, module_folders=("CTDenoise", "CTDenoiseTraining")):
    sys.path[:0] = [str(REPOSITORY / name) for name in module_folders]
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    slicer.qt_application = QtWidgets.QApplication([])
    slicer.mrmlScene, logic = _scene_and_logic(main_window)
    slicer.app = app = Application(logic, main_window=main_window)
    sys.modules["qt"] = pythonqt.qt_module()
    slicer.util.loadUI = widgets.load_ui
    slicer.util.errorDisplay = lambda text, windowTitle=None, detailedText="": app.errors_shown.append(text)
    slicer.util.confirmOkCancelDisplay = lambda text, windowTitle=None: app.questions.append(text) or app.confirm
    _module(
        "slicer.ScriptedLoadableModule",
        ScriptedLoadableModule=ScriptedLoadableModule,
        ScriptedLoadableModuleWidget=ScriptedLoadableModuleWidget,
        ScriptedLoadableModuleLogic=ScriptedLoadableModuleLogic,
        ScriptedLoadableModuleTest=unittest.TestCase,
    )
    slicer.packaging = _module("slicer.packaging", load_requirements=_load_requirements, pip_check=_pip_check)
    _module("SampleData", SampleDataLogic=SimpleNamespace(registerCustomSampleDataSource=_register_sample))
    _module(
        "DICOMLib", DICOMUtils=SimpleNamespace(importDicom=lambda *a, **k: slicer.dicomDatabase.import_folder(*a, **k))
    )


def _scene_and_logic(main_window):
    scene, logic = slicer.vtkMRMLScene(), slicer.vtkSlicerApplicationLogic()
    scene.SetCacheManager(slicer.vtkCacheManager())
    scene.SetDataIOManager(slicer.vtkDataIOManager())
    slicer.cache_folder = tempfile.TemporaryDirectory()
    scene.GetCacheManager().SetRemoteCacheDirectory(slicer.cache_folder.name)
    scene.GetDataIOManager().SetCacheManager(scene.GetCacheManager())
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
    logic.SetSliceLogics(vtk.vtkCollection())
    logic.SetMRMLScene(scene)
    logic.GetColorLogic().SetMRMLScene(scene)
    logic.GetColorLogic().AddDefaultColorNodes()
    logic.SetModuleLogic("Colors", logic.GetColorLogic())
    slicer.markups_logic = markups = slicer.vtkSlicerMarkupsLogic()
    markups.SetMRMLApplicationLogic(logic)
    markups.SetMRMLScene(scene)
    logic.SetModuleLogic("Markups", markups)
    if main_window:
        scene.AddNode(slicer.vtkMRMLLayoutNode())
        for name in ("Red", "Yellow"):
            view = slicer.vtkMRMLSliceLogic()
            view.SetMRMLApplicationLogic(logic)
            view.SetMRMLScene(scene)
            view.AddSliceNode(name).SetOrientationToAxial()
            view.ResizeSliceNode(600, 600)
            logic.GetSliceLogics().AddItem(view)
    return scene, logic


def _module(name, **members):
    sys.modules[name] = module = ModuleType(name)
    vars(module).update(members)
    return module


def _load_requirements(path):
    return [Requirement(line) for line in Path(path).read_text().splitlines() if line and not line.startswith("#")]


def _pip_check(requirement):
    try:
        return (
            bool(requirement.marker and not requirement.marker.evaluate())
            or version(requirement.name) in requirement.specifier
        )
    except PackageNotFoundError:
        return False


def _register_sample(*, category, sampleName, uris, thumbnailFileName, customDownloader):
    assert Path(thumbnailFileName).is_file()
    slicer.app.samples[sampleName] = lambda: customDownloader(None)
