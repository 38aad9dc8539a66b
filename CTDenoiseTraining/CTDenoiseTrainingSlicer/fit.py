"""A case's registration as nodes in the scene."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from numpy.typing import NDArray

from ctdenoise.datasets.cohort import Case
from ctdenoise.datasets.settings import PairSettings
from ctdenoise.errors import InputError
from ctdenoise.geometry import Geometry
from ctdenoise.io.volume import read_volume
from ctdenoise.quality.patches import PatchMaps, Selection, stride
from ctdenoise.quality.regions import inside_boxes
from ctdenoise.quality.tissues import Tissue
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.registration import files
from ctdenoise.scan import Scan
from CTDenoiseSlicer import volumes
from CTDenoiseSlicer.tasks import Steps, run_engine, scratch_folder
from CTDenoiseSlicer.volumes import FLIP_RAS_LPS, Node, voxels_of

_SQUARE_MM = 35
_HIDDEN = -30_000
_ACCEPTED, _REFUSED = 1, 2


@dataclass(frozen=True)
class Fit:
    case: Case
    report: dict[str, Any]
    maps: PatchMaps
    grid: Geometry
    """Of the patch maps."""
    nodes: dict[str, Node]

    def is_whole(self) -> bool:
        return all(map(slicer.mrmlScene.IsNodePresent, self.nodes.values()))

    def excluded(self, boxes: list[Geometry]) -> NDArray[np.bool_]:
        patch = self.report["selection"]["patch"]
        return inside_boxes(boxes, self.grid, self.maps.ssim.shape, reach=patch / 2 / stride(patch))

    def mark_patches(self, threshold: float, excluded: NDArray[np.bool_]) -> tuple[int, dict[str, float | None]]:
        """Returns the number accepted, and their share of each tissue."""
        accepted = self.maps.accepted(replace(Selection(**self.report["selection"]), ssim=threshold)) & ~excluded
        voxels_of(self.nodes["patches"])[...] = np.where(
            accepted, _ACCEPTED, _REFUSED * (self.maps.tissue != Tissue.AIR)
        )
        slicer.util.arrayFromVolumeModified(self.nodes["patches"])
        return int(accepted.sum()), self.maps.acceptance(accepted)

    def in_ras(self, place: tuple[int, ...]) -> NDArray:
        return np.asarray(FLIP_RAS_LPS[:3, :3] @ self.grid.to_points(place[::-1]))

    def landmark_errors(self, normal: Node, low: Node) -> NDArray:
        """In mm. Each list is in its own scan's coordinates, whatever transform it lies under."""
        first, second = (np.reshape(slicer.util.arrayFromMarkupsControlPoints(each), (-1, 3)) for each in (normal, low))
        if len(first) != len(second) or not len(first):
            raise InputError(f"Landmarks come in pairs, but the lists have {len(first)} and {len(second)} points.")
        mapped = list(map(self.nodes["transform"].GetTransformFromParent().TransformPoint, first.tolist()))
        return np.asarray(np.linalg.norm(mapped - second, axis=1))


def load_fit(case: Case, folder: Path, preset: str, nodes: dict[str, Node]) -> Steps[Fit]:
    """Each node goes into `nodes` as it is added, so that the caller can remove those of an unfinished load too."""
    from ctdenoise.workflows.pairs.volumes import registration_key  # Slow to import.

    report = json.loads((folder / files.REPORT).read_bytes())
    if report.get("key") != registration_key(case, PairSettings(preset=preset)):
        raise InputError(f"The scans of '{case.case}' or the preset have changed. Register it again in step 2.")
    # The engine reads the scans, so that they are the very ones that it registered.
    for role in ("normal", "low"):
        series = getattr(case, f"series_{role}")
        with scratch_folder() as scratch:
            arguments = [
                "export",
                getattr(case, role),
                "-o",
                scratch / "scan.nrrd",
                *[f"--series={series}"] * bool(series),
            ]
            yield from run_engine(arguments, scratch)
            nodes[role] = yield from _add_scan(read_volume(scratch / "scan.nrrd"), f"{case.case} {role} dose")
    nodes["after"] = yield from _add_scan(read_volume(folder / files.REGISTERED), f"{case.case} registered")
    # Without the table's move, the two scans would often not even overlap.
    shifted = FLIP_RAS_LPS @ volumes.geometry_of(nodes["low"]).moved(np.negative(report["shift_mm"])).affine
    before = volumes.new_volume((1, 1, 1), np.int16, shifted)
    before.SetAndObserveImageData(nodes["low"].GetImageData())
    nodes["before"] = _add(before, f"{case.case} low dose, shifted only", is_aid=True)
    for name in ("before", "after"):
        nodes[f"{name} squares"] = yield from _squares(nodes[name])
    stored = [read_volume(folder / name) for name in (files.SSIM, files.HU_DIFFERENCE, files.TISSUE)]
    maps, grid = PatchMaps(*(each.voxels for each in stored)), stored[0].geometry
    ssim = Scan(np.where(maps.tissue == Tissue.AIR, np.float32(_HIDDEN), maps.ssim), grid)
    nodes["ssim"] = _see_through((yield from _add_scan(ssim, "Local SSIM", is_aid=True)))
    nodes["jacobian"] = yield from _add_scan(read_volume(folder / files.JACOBIAN), "Jacobian", is_aid=True)
    nodes["patches"] = _patch_labels(ssim)
    nodes["patch colours"] = nodes["patches"].GetDisplayNode().GetColorNode()
    nodes["transform"] = _transform(folder / files.TRANSFORM, case.case)
    return Fit(case, report, maps, grid, nodes)


def _add_scan(scan: Scan, name: str, *, is_aid: bool = False) -> Steps[Node]:
    node = yield from volumes.volume_from(scan)
    return _add(node, name + " (simulated)" * scan.is_simulated, is_aid=is_aid)


def _add(node: Node, name: str, *, is_aid: bool) -> Node:
    """An aid is only for the views: no selector offers it, and no scene saves it."""
    node.SetHideFromEditors(is_aid)
    volumes.add_to_scene(node, name, window=WINDOWS["lung"])
    for each in (node, node.GetDisplayNode()):
        each.SetSaveWithScene(not is_aid)
    return node


def _see_through(node: Node) -> Node:
    display = node.GetDisplayNode()
    display.SetInterpolate(False)
    display.SetAutoThreshold(False)
    display.SetThreshold(_HIDDEN + 1, 2**15)
    display.SetApplyThreshold(True)
    return node


def _squares(node: Node) -> Steps[Node]:
    """A copy in which every other cube is transparent, since Slicer's views have no checkerboard."""
    voxels = voxels_of(node)
    copy = volumes.new_volume(voxels.shape, voxels.dtype, volumes.ijk_to_ras(node))
    through, down, across = (
        (np.arange(side) * spacing // _SQUARE_MM).astype(np.uint8) % 2
        for side, spacing in zip(voxels.shape, node.GetSpacing()[::-1], strict=True)
    )
    for slab, status in volumes.slabs(voxels.shape, "Preparing the checkerboard"):
        voxels_of(copy)[slab] = np.where(through[slab, None, None] ^ down[:, None] ^ across, _HIDDEN, voxels[slab])
        yield status
    return _see_through(_add(copy, f"{node.GetName()}, squares", is_aid=True))


def _patch_labels(like: Scan) -> Node:
    colors = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLColorTableNode", "Patch colours")
    colors.SetTypeToUser()
    colors.SetNumberOfColors(3)
    colors.SetColor(0, "air", 0, 0, 0, 0)
    colors.SetColor(_ACCEPTED, "accepted", 0, 0.6, 1, 1)
    colors.SetColor(_REFUSED, "refused", 1, 0.3, 0, 1)
    display = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLabelMapVolumeDisplayNode")
    display.SetAndObserveColorNodeID(colors.GetID())
    matrix = FLIP_RAS_LPS @ like.geometry.affine
    node = volumes.new_volume(like.voxels.shape, np.uint8, matrix, kind="vtkMRMLLabelMapVolumeNode")
    voxels_of(node)[...] = 0
    node.SetName("Patches")
    node.SetHideFromEditors(True)
    slicer.mrmlScene.AddNode(node)
    node.SetAndObserveDisplayNodeID(display.GetID())
    for each in (node, display, colors):
        each.SetSaveWithScene(False)
    return node


def _transform(path: Path, label: str) -> Node:
    """The storage node stays out of the scene, or saving the scene would write over the dataset's file."""
    node, storage = slicer.vtkMRMLTransformNode(), slicer.vtkMRMLTransformStorageNode()
    storage.SetFileName(str(path))
    if not storage.ReadData(node):
        raise InputError(f"Slicer cannot read {path}. Register the case again.")
    node.SetName(slicer.mrmlScene.GenerateUniqueName(f"{label} low to normal"))
    return slicer.mrmlScene.AddNode(node)
