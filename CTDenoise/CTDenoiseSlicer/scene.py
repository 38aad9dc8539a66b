"""Finding the extension's own nodes by their role, which is saved with the scene."""

import numpy as np
import slicer
from numpy.typing import NDArray

from CTDenoiseSlicer.volumes import Node

_ROLE = "CTDenoise.Role"


def nodes_with_role(kind: str, role: str) -> list[Node]:
    return [node for node in slicer.util.getNodesByClass(kind) if node.GetAttribute(_ROLE) == role]


def find_node(kind: str, role: str) -> Node:
    return next(iter(nodes_with_role(kind, role)), None)


def add_node(kind: str, role: str, name: str) -> Node:
    node = slicer.mrmlScene.AddNewNodeByClass(kind, slicer.mrmlScene.GenerateUniqueName(name))
    node.SetAttribute(_ROLE, role)
    return node


def ensure_node(kind: str, role: str, name: str) -> Node:
    return find_node(kind, role) or add_node(kind, role, name)


def remove_nodes(nodes: list[Node]) -> None:
    for node in filter(None, nodes):
        if slicer.mrmlScene.IsNodePresent(node):
            # The scene itself would leave a volume's display node behind.
            display = node.GetDisplayNode() if node.IsA("vtkMRMLVolumeNode") else None
            slicer.mrmlScene.RemoveNode(node)
            remove_nodes([display])


def placed_points(markup: Node) -> NDArray[np.float64]:
    """In RAS as on screen, without the point that follows the mouse during placement."""
    count = markup.GetNumberOfControlPoints() if markup else 0
    placed = [n for n in range(count) if markup.GetNthControlPointPositionStatus(n) == markup.PositionDefined]
    return np.array([tuple(markup.GetNthControlPointPositionWorld(n)) for n in placed]).reshape(-1, 3)
