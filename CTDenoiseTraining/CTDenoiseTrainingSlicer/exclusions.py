"""A case's excluded regions as ROI markups, which the cohort file names."""

import numpy as np
import slicer

from ctdenoise.datasets import layout
from ctdenoise.geometry import Geometry
from ctdenoise.io.markups import write_boxes
from CTDenoiseSlicer import scene
from CTDenoiseSlicer.volumes import FLIP_RAS_LPS, Node
from CTDenoiseTrainingSlicer.project import Project, unused_name

_ROI = "vtkMRMLMarkupsROINode", "excluded region"


def roi_nodes() -> list[Node]:
    return scene.nodes_with_role(*_ROI)


def add_roi(box: Geometry) -> None:
    node = scene.add_node(*_ROI, "Excluded")
    node.SetSaveWithScene(False)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetSaveWithScene(False)
    node.GetDisplayNode().SetFillOpacity(0.1)
    pose = FLIP_RAS_LPS @ Geometry.from_parts(spacing=(1, 1, 1), origin=box.origin, direction=box.direction).affine
    pose[:3, 2] *= np.sign(np.linalg.det(pose))  # Slicer's handles need a right-handed box.
    node.SetAndObserveObjectToNodeMatrix(slicer.util.vtkMatrixFromArray(pose))
    node.SetSize(*box.spacing.tolist())


def boxes() -> list[Geometry]:
    """In LPS, as the engine takes them."""
    found = []
    for node in roi_nodes():
        node.GetSizeWorld(size := [0.0] * 3)
        pose = Geometry(FLIP_RAS_LPS @ slicer.util.arrayFromVTKMatrix(node.GetObjectToWorldMatrix()))
        if min(size) > 0:
            found.append(Geometry.from_parts(spacing=size, origin=pose.origin, direction=pose.direction))
    return found


def save(project: Project, label: str) -> None:
    """Into the project's own folder: a file that the user named in the cohort is never written over."""
    path, folder = project.case(label).exclude, project.folder / "excluded"
    if not (path and path.parent.resolve() == folder.resolve()):
        taken = (each.name.removesuffix(".mrk.json") for each in folder.glob("*"))
        path = folder / f"{unused_name(layout.folder_name(label), taken)}.mrk.json"
    if found := boxes():
        write_boxes(found, path)
    project.change(label, exclude=path if found else None)
