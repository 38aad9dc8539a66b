"""The few CTK and qMRML widgets that the .ui files name, with only the members that Slicer's own have."""

from pathlib import Path

from PySide6 import QtCore, QtGui, QtUiTools, QtWidgets
from PySide6.QtCore import Property, Qt, Signal

from Testing.extension.host.pythonqt import wrap


def _stored(kind, name, changed=None):
    def store(self, value):
        self.__dict__[f"_{name}"] = value
        if changed:
            changed(self, value)

    return Property(kind, lambda self: self.__dict__.get(f"_{name}"), store)


class ctkCollapsibleButton(QtWidgets.QWidget):
    _HEADER = 24

    def __init__(self, parent=None):
        super().__init__(parent)
        self.setContentsMargins(0, self._HEADER, 0, 0)

    def _collapse(self, collapsed):
        self.setMaximumHeight(self._HEADER if collapsed else 2**24 - 1)

    text = _stored(str, "text")
    collapsed = _stored(bool, "collapsed", _collapse)

    def paintEvent(self, event):
        with QtGui.QPainter(self) as painter:
            header = QtCore.QRect(0, 0, self.width(), self._HEADER)
            painter.fillRect(header, QtGui.QColor("#d8d8d8"))
            painter.drawText(header, Qt.AlignmentFlag.AlignVCenter, f" {'▸' if self.collapsed else '▾'} {self.text}")


class qMRMLNodeComboBox(QtWidgets.QWidget):
    currentNodeChanged = Signal(object)
    nodeTypes = _stored("QStringList", "nodeTypes")
    showChildNodeTypes = _stored(bool, "showChildNodeTypes")
    addEnabled = _stored(bool, "addEnabled")
    removeEnabled = _stored(bool, "removeEnabled")
    noneEnabled = _stored(bool, "noneEnabled")
    currentNodeID = Property(str, lambda self: self._current.GetID() if self._current else "")

    def __init__(self, parent=None):
        super().__init__(parent)
        self._scene, self._current, self._attributes = None, None, []
        self._face = QtWidgets.QComboBox()
        self._face.setSizePolicy(QtWidgets.QSizePolicy.Policy.Ignored, QtWidgets.QSizePolicy.Policy.Fixed)
        layout = QtWidgets.QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._face)

    def setMRMLScene(self, scene):
        self._scene = scene
        events = scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent
        tags = [scene.AddObserver(event, lambda *_: self._follow_scene()) for event in events]
        self.destroyed.connect(lambda: [scene.RemoveObserver(tag) for tag in tags])
        self._follow_scene()

    def addAttribute(self, node_type, name):
        self._attributes.append(name)
        self._follow_scene()

    def currentNode(self):
        return self._current

    def setCurrentNode(self, node):
        node = node if node in self._nodes() else None
        if node is not self._current:
            self._current = node
            self._draw([node])
            self.currentNodeChanged.emit(node)

    def _nodes(self):
        nodes = (self._scene.GetNthNode(n) for n in range(self._scene.GetNumberOfNodes()))
        return [n for n in nodes if n.GetClassName() in self.nodeTypes and all(map(n.GetAttribute, self._attributes))]

    def _follow_scene(self):
        nodes = self._nodes()
        if self._current not in nodes:
            self.setCurrentNode(nodes[0] if nodes and not self.noneEnabled else None)

    def _draw(self, nodes):
        self._face.clear()
        self._face.addItem(", ".join(node.GetName() for node in nodes if node) or "None")


class qMRMLCheckableNodeComboBox(qMRMLNodeComboBox):
    checkedNodesChanged = Signal()
    _checked = ()

    def checkedNodes(self):
        return [node for node in self._nodes() if node in self._checked]

    def check(self, node):
        self._set_checked([*self.checkedNodes(), node])

    def uncheck(self, node):
        self._set_checked([each for each in self._checked if each is not node])

    def _set_checked(self, nodes):
        before, self._checked = self.checkedNodes(), nodes
        self._draw(self.checkedNodes())
        if self.checkedNodes() != before:
            self.checkedNodesChanged.emit()

    def _follow_scene(self):
        self._set_checked(self.checkedNodes())


def load_ui(path):
    loader = QtUiTools.QUiLoader()
    for kind in (ctkCollapsibleButton, qMRMLNodeComboBox, qMRMLCheckableNodeComboBox):
        loader.registerCustomWidget(kind)
    if not Path(path).is_file() or not (widget := loader.load(path)):
        raise RuntimeError(f"Could not load UI file: {path}")
    return wrap(widget)
