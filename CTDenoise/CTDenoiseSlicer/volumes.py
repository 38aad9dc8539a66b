"""Volume nodes as arrays and files. Large copies go in short steps, so that the window stays live."""

import gzip
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk
from numpy.typing import NDArray
from vtk.util import numpy_support

from ctdenoise.errors import InputError
from ctdenoise.geometry import Geometry
from ctdenoise.provenance import Provenance
from ctdenoise.quality.sampling import Sampler
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.scan import Scan
from ctdenoise.vendors import vendor_name
from CTDenoiseSlicer.tasks import Status, Steps

Node = Any
"""A MRML node; Slicer's wrappers have no type stubs."""

PROVENANCE_ATTRIBUTE = "CTDenoise.Provenance"
FLIP_RAS_LPS = np.diag([-1.0, -1, 1, 1])
_VOXELS_A_STEP = 2**21
_HEADER_BYTES = 2**16


def voxels_of(node: Node) -> NDArray:
    """A view as (slice, row, column). It stays valid when the node is deleted."""
    image = node.GetImageData() if node else None
    if not image or not image.GetPointData().GetScalars():
        raise InputError("Choose a volume that holds a scan.")
    if image.GetNumberOfScalarComponents() != 1:
        raise InputError("This is a colour or vector volume, not CT in Hounsfield units.")
    return np.asarray(
        numpy_support.vtk_to_numpy(image.GetPointData().GetScalars()).reshape(image.GetDimensions()[::-1])
    )


def ijk_to_ras(node: Node) -> NDArray[np.float64]:
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    return np.asarray(slicer.util.arrayFromVTKMatrix(matrix))


def geometry_of(node: Node) -> Geometry:
    """Without any parent transform."""
    return Geometry(FLIP_RAS_LPS @ ijk_to_ras(node))


def world_to_indices(node: Node) -> Callable[[NDArray], NDArray]:
    """From RAS points on screen, through any parent transforms, to (column, row, slice)."""
    to_volume = vtk.vtkGeneralTransform()
    slicer.vtkMRMLTransformNode.GetTransformBetweenNodes(None, node.GetParentTransformNode(), to_volume)
    in_ras = Geometry(ijk_to_ras(node))

    def to_indices(points: NDArray) -> NDArray:
        before, after = vtk.vtkPoints(), vtk.vtkPoints()
        before.SetData(numpy_support.numpy_to_vtk(np.ascontiguousarray(points, float), deep=True))
        after.SetDataTypeToDouble()
        to_volume.TransformPoints(before, after)
        return in_ras.to_indices(numpy_support.vtk_to_numpy(after.GetData()))

    return to_indices


def sampler_of(node: Node) -> Sampler:
    return Sampler(voxels_of(node), world_to_indices(node), min(node.GetSpacing()) / 2)


def slabs(shape: tuple[int, ...], stage: str) -> Iterator[tuple[slice, Status]]:
    """Runs of slices that each take a few milliseconds to process."""
    count = max(_VOXELS_A_STEP // prod(shape[1:]), 1)
    for start in range(0, shape[0], count):
        yield slice(start, start + count), Status(stage, start, shape[0])


def new_volume(
    shape: tuple[int, ...], dtype: Any, ras_matrix: NDArray, *, kind: str = "vtkMRMLScalarVolumeNode"
) -> Node:
    """A volume with unset voxels, not yet in the scene."""
    image = vtk.vtkImageData()
    image.SetDimensions(shape[::-1])
    image.AllocateScalars(numpy_support.get_vtk_array_type(np.dtype(dtype)), 1)
    node = getattr(slicer, kind)()
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(ras_matrix))
    node.SetAndObserveImageData(image)
    return node


def volume_from(scan: Scan) -> Steps[Node]:
    """Not yet in the scene."""
    node = new_volume(scan.voxels.shape, scan.voxels.dtype, FLIP_RAS_LPS @ scan.geometry.affine)
    for slab, status in slabs(scan.voxels.shape, "Loading"):
        voxels_of(node)[slab] = scan.voxels[slab]
        yield status
    if scan.provenance:
        node.SetAttribute(PROVENANCE_ATTRIBUTE, scan.provenance.record())
    return node


def add_to_scene(node: Node, name: str, *, window: tuple[float, float]) -> Node:
    """The display comes first and with a window, or Slicer would stall on a histogram of the whole volume."""
    scene = slicer.mrmlScene
    display = scene.AddNewNodeByClass("vtkMRMLScalarVolumeDisplayNode")
    display.SetAutoWindowLevel(False)
    display.SetWindowLevelMinMax(*window)
    display.SetAndObserveColorNodeID("vtkMRMLColorTableNodeGrey")
    node.SetName(scene.GenerateUniqueName(name))
    scene.AddNode(node)
    node.SetAndObserveDisplayNodeID(display.GetID())
    return node


def add_beside(original: Node, node: Node, suffix: str, window: tuple[float, float]) -> None:
    add_to_scene(node, f"{original.GetName()} {suffix}", window=window)
    node.SetAndObserveTransformNodeID(original.GetTransformNodeID())
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    if not node.GetHideFromEditors() and (sibling := hierarchy.GetItemByDataNode(original)):
        study = hierarchy.GetItemParent(sibling)
        hierarchy.SetItemParent(hierarchy.GetItemByDataNode(node) or hierarchy.CreateItem(study, node), study)


def window_of(node: Node) -> tuple[float, float]:
    display = node.GetDisplayNode()
    return (display.GetWindowLevelMin(), display.GetWindowLevelMax()) if display else WINDOWS["lung"]


def write_volume(node: Node, path: Path) -> Steps[None]:
    """As NRRD. Slicer's own writer cannot pause, and would tie the node to the temporary file."""
    voxels, geometry, provenance = voxels_of(node), geometry_of(node), provenance_of(node)
    steps = " ".join(f"({x!r},{y!r},{z!r})" for x, y, z in geometry.affine[:3].T.tolist())
    directions, _, origin = steps.rpartition(" ")
    header = [
        "NRRD0004",
        f"type: { {'float32': 'float', 'float64': 'double'}.get(voxels.dtype.name, voxels.dtype.name) }",
        "dimension: 3",
        "space: left-posterior-superior",
        f"sizes: {' '.join(map(str, voxels.shape[::-1]))}",
        f"space directions: {directions}",
        f"space origin: {origin}",
        "endian: little",
        "encoding: raw",
        *([f"CTDenoise:={provenance.record()}"] if provenance else []),
    ]
    with path.open("wb") as file:
        file.write("\n".join([*header, "", ""]).encode())
        for slab, status in slabs(voxels.shape, "Copying the scan"):
            file.write(voxels[slab].data)
            yield status


def source_files(node: Node) -> list[Path]:
    """The files that the volume was loaded from, if they are all still there."""
    storage = node.GetStorageNode()
    candidates = []
    if uids := (node.GetAttribute("DICOM.instanceUIDs") or "").split():
        database = getattr(slicer, "dicomDatabase", None)
        candidates.append([database.fileForInstance(uid) for uid in uids] if database and database.isOpen else [])
    if storage:
        candidates.append([storage.GetFullNameFromNthFileName(n) for n in range(-1, storage.GetNumberOfFileNames())])
    found = (names for names in candidates if names and all(name and Path(name).is_file() for name in names))
    return list(dict.fromkeys(map(Path, next(found, []))))


def vendor_of(node: Node) -> str:
    """Empty unless the volume came from DICOM."""
    from pydicom import dcmread
    from pydicom.errors import InvalidDicomError

    for path in source_files(node)[:1]:
        with suppress(InvalidDicomError):
            return vendor_name(str(dcmread(path, stop_before_pixels=True).get("Manufacturer", "")))
    return ""


def provenance_of(node: Node) -> Provenance | None:
    """Slicer drops a file's own metadata on loading, so our mark is looked for in the file."""
    if record := node.GetAttribute(PROVENANCE_ATTRIBUTE):
        return Provenance.parse(record)
    for path in source_files(node)[:1]:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            return Provenance.parse(re.sub(r"[^ -~]", "\n", file.read(_HEADER_BYTES).decode("latin-1")))
    return None
