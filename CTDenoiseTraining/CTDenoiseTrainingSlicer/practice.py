"""The practice pair of Slicer's Sample Data module."""

import slicer

from CTDenoiseSlicer import scene
from CTDenoiseSlicer.sample_data import add_scan
from CTDenoiseSlicer.volumes import FLIP_RAS_LPS, Node

_LANDMARKS = "vtkMRMLMarkupsFiducialNode", "practice landmarks"
_DOSE = 0.06
_LANDMARK_COUNT = 30


def load_practice_pair() -> list[Node]:
    """The two volumes and their true landmarks. Each further pair has another breath and other noise."""
    from ctdenoise.workflows.practice import practice_pair

    number = len(scene.nodes_with_role(*_LANDMARKS)) // 2 + 1
    *scans, landmarks = practice_pair(None, dose=_DOSE, seed=number)
    nodes = []
    for role, scan, points in zip(("normal", "low"), scans, landmarks, strict=True):
        name = f"Simulated {number}, {role} dose"
        markup = scene.add_node(*_LANDMARKS, f"{name}, landmarks")
        slicer.util.updateMarkupsControlPointsFromArray(markup, points[:_LANDMARK_COUNT] @ FLIP_RAS_LPS[:3, :3])
        markup.CreateDefaultDisplayNodes()
        markup.SetDisplayVisibility(False)
        nodes += [add_scan(scan, name), markup]
    slicer.util.setSliceViewerLayers(background=nodes[0], fit=True)
    return nodes
