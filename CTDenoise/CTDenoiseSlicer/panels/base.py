"""A panel is a column of sections whose controls are saved with the scene."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import qt
import slicer

from CTDenoiseSlicer.sample_data import RESOURCES
from CTDenoiseSlicer.tasks import Cancelled
from CTDenoiseSlicer.volumes import Node

# For each kind of control, the property that holds its setting and the signal that it changed.
_CONTROLS = {
    "QCheckBox": ("checked", "toggled(bool)"),
    "QComboBox": ("currentText", "currentIndexChanged(int)"),
    "QDoubleSpinBox": ("value", "valueChanged(double)"),
    "QLineEdit": ("text", "textChanged(QString)"),
    "QSlider": ("value", "valueChanged(int)"),
    "QSpinBox": ("value", "valueChanged(int)"),
    "qMRMLNodeComboBox": ("currentNodeID", "currentNodeChanged(vtkMRMLNode*)"),
}


def load_ui(path: Any) -> tuple[Any, Any]:
    """The widget, and its children by name."""
    widget = slicer.util.loadUI(str(path))
    return widget, slicer.util.childWidgetVariables(widget)


def setting_of(control: Any) -> str:
    return _CONTROLS[control.className()][0]


def on_change(control: Any, handler: Callable[[], object]) -> None:
    control.connect(_CONTROLS[control.className()][1], lambda value: handler())


def on_click(button: Any, handler: Callable[[], object]) -> None:
    button.connect("clicked()", lambda: handler())


def set_items(box: Any, items: list[str]) -> None:
    """Keep the choice if it is still among them."""
    if items == [box.itemText(index) for index in range(box.count)]:
        return
    chosen = box.currentText
    was_blocked = box.blockSignals(True)
    box.clear()
    box.addItems(items)
    box.currentIndex = max(box.findText(chosen), 0)
    box.blockSignals(was_blocked)


def chosen_path(answer: str) -> Path:
    """A file dialog's answer, which is empty if it was cancelled."""
    if not answer:
        raise Cancelled
    return Path(answer)


def single_shot(handler: Callable[[], object]) -> Any:
    """A timer that folds a burst of events into one call."""
    timer = qt.QTimer()
    timer.setSingleShot(True)
    timer.connect("timeout()", lambda: handler())
    return timer


class Section:
    ui_file = RESOURCES
    saved: tuple[str, ...] = ()
    """The controls that the scene keeps."""

    def __init__(self, panel: Any) -> None:
        self.panel = panel
        self.widget, self.ui = load_ui(self.ui_file)
        for control in vars(self.ui).values():
            if control.inherits("qMRMLNodeComboBox"):
                control.setMRMLScene(slicer.mrmlScene)

    def refresh(self) -> None:
        """Show the present state of the scene."""

    def stop(self) -> None:
        """End running work, because the scene is closing."""

    def close(self) -> None:
        """Let go of everything, because Slicer is quitting or reloading the module."""


class Panel:
    def __init__(self, layout: Any, logic: Any) -> None:
        self.layout, self.logic = layout, logic
        self.sections: list[Section] = []
        self.loading = True
        """Controls are following the scene, not the user."""
        self._defaults: list[tuple[Any, Any]] = []
        # Node selectors fill themselves only after the scene's event, and would override ours.
        self._restore_soon = single_shot(self.restore)
        scene = slicer.mrmlScene
        events = {
            scene.StartCloseEvent: self._on_closing,
            scene.StartImportEvent: self._on_importing,
            scene.EndCloseEvent: self._on_loaded,
            scene.EndImportEvent: self._on_loaded,
        }
        self._observers = [scene.AddObserver(event, handler) for event, handler in events.items()]

    @property
    def parameters(self) -> Node:
        return self.logic.getParameterNode()

    def place(self, section: Any) -> None:
        self.layout.addWidget(section.widget)

    def add(self, section: Any) -> Any:
        self.sections.append(section)
        self.place(section)
        for name in section.saved:
            control = getattr(section.ui, name)
            self._defaults.append((control, getattr(control, setting_of(control))))
            on_change(control, self._save)
        return section

    def restore(self) -> None:
        self.loading = True
        self.refresh()
        for control, default in self._defaults:
            name, attribute = control.objectName, setting_of(control)
            if attribute == "currentNodeID":
                if node := self.parameters.GetNodeReference(name):
                    control.setCurrentNode(node)
                continue
            with suppress(ValueError):
                text = self.parameters.GetParameter(name) or str(default)
                setattr(control, attribute, text == "True" if isinstance(default, bool) else type(default)(text))
        self.loading = False
        self.refresh()

    def refresh(self) -> None:
        for section in self.sections:
            section.refresh()

    def enter(self) -> None:
        self.refresh()

    def leave(self) -> None:
        """The user goes to another module."""

    def close(self) -> None:
        self._restore_soon.stop()
        for observer in self._observers:
            slicer.mrmlScene.RemoveObserver(observer)
        for section in self.sections:
            section.close()

    def _save(self) -> None:
        if self.loading:
            return
        for control, _ in self._defaults:
            attribute = setting_of(control)
            if attribute == "currentNodeID":
                self.parameters.SetNodeReferenceID(control.objectName, control.currentNodeID or None)
            else:
                self.parameters.SetParameter(control.objectName, str(getattr(control, attribute)))

    def _on_closing(self, scene: Node, event: str) -> None:
        self._on_importing(scene, event)
        for section in self.sections:
            section.stop()

    def _on_importing(self, scene: Node, event: str) -> None:
        # Opening a scene closes the last one first, whose restore must not run amid the import.
        self._restore_soon.stop()
        self.loading = True

    def _on_loaded(self, scene: Node, event: str) -> None:
        self._restore_soon.start(0)


class Watcher:
    """Calls one handler when any of a changing set of nodes sends one of some events."""

    def __init__(self, events: tuple[int, ...], handler: Callable[[], object]) -> None:
        self.sender: Node = None
        self._events, self._handler = events, handler
        self._observers: list[tuple[Node, int]] = []

    def watch(self, nodes: list[Node]) -> None:
        for node, observer in self._observers:
            node.RemoveObserver(observer)
        self._observers = [
            (node, node.AddObserver(event, self._call)) for node in filter(None, nodes) for event in self._events
        ]

    def _call(self, sender: Node, event: str) -> None:
        self.sender = sender
        self._handler()
