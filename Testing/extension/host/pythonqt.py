"""PySide6 behind PythonQt's rules, so that code which Slicer would refuse fails here too."""

import enum
import inspect
from types import ModuleType, SimpleNamespace

from PySide6 import QtCore, QtGui, QtWidgets

slot_errors = []
"""Slicer only prints an exception in a slot; tests fail on it."""

_FAR_SIGNALS = {"vtkMRMLNode*": "PyObject"}


def wrap(value):
    if isinstance(value, QtCore.QObject):
        return Wrapped(value)
    if isinstance(value, enum.Enum):
        return value.value
    return tuple(map(wrap, value)) if isinstance(value, list) else value


def unwrap(value):
    return value.real if isinstance(value, Wrapped) else value


def _positional_only(function):
    return lambda *arguments: wrap(function(*map(unwrap, arguments)))


class Wrapped:
    def __init__(self, real):
        object.__setattr__(self, "real", real)

    def __getattr__(self, name):
        meta = self.real.metaObject()
        if name == "name":
            return self.real.objectName()
        if name == "className":
            return meta.className
        if meta.indexOfProperty(name) >= 0:
            return wrap(self.real.property(name))
        member = getattr(self.real, name)
        if isinstance(member, type) or not callable(member) or isinstance(member, QtCore.SignalInstance):
            raise AttributeError(f"PythonQt has no {meta.className()}.{name}")
        return _positional_only(member)

    def __setattr__(self, name, value):
        meta = self.real.metaObject()
        if meta.indexOfProperty(name) < 0:
            raise AttributeError(f"{meta.className()} has no property {name}, and C++ objects take no new attributes")
        if not self.real.setProperty(name, unwrap(value)):
            raise AttributeError(f"{meta.className()}.{name} cannot be set to {value!r}")

    def connect(self, signature, slot):
        for theirs, ours in _FAR_SIGNALS.items():
            signature = signature.replace(theirs, ours)
        if self.real.metaObject().indexOfSignal(signature) < 0:
            raise AttributeError(f"{self.className()} has no signal {signature}")
        name, _, types = signature.rstrip(")").partition("(")
        # A signal's arguments fill every parameter that they can, those with defaults too.
        taken = min(len(inspect.signature(slot).parameters), len(types.split(",")) if types else 0)

        def call(*arguments):
            try:
                slot(*map(wrap, arguments[:taken]))
            except Exception as error:
                slot_errors.append(error)

        getattr(self.real, name).connect(call)
        return True


class Dialogs:
    """Answers for the next modal dialogs."""

    def __init__(self):
        self.answers = []

    def answer(self, *arguments):
        return str(self.answers.pop(0))

    getOpenFileName = getSaveFileName = getExistingDirectory = answer


class Settings:
    """Like QSettings after a restart, it gives back strings."""

    stored = {}  # noqa: RUF012

    def value(self, key, default=None, /):
        return self.stored.get(key, default)

    def setValue(self, key, value, /):
        self.stored[key] = str(value)


def qt_module():
    qt = ModuleType("qt")
    widgets = (getattr(QtWidgets, name) for name in "QLabel QWidget QVBoxLayout QTabWidget QTableWidgetItem".split())
    for kind in (QtCore.QTimer, QtGui.QPixmap, *widgets):
        setattr(qt, kind.__name__, _positional_only(kind))
    qt.QFileDialog, qt.QSettings = Dialogs(), Settings
    qt.Qt = SimpleNamespace(SmoothTransformation=QtCore.Qt.TransformationMode.SmoothTransformation)
    qt.opened_urls = []
    qt.QUrl = QtCore.QUrl
    qt.QDesktopServices = type("QDesktopServices", (), {"openUrl": staticmethod(qt.opened_urls.append)})
    return qt
