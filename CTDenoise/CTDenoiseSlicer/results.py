"""A denoised volume, which keeps what was removed so that its strength can change without the network."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import slicer
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.models.catalog import DEFAULT_MODEL, find_model
from ctdenoise.models.info import read_info
from ctdenoise.models.suitability import choose_source
from ctdenoise.provenance import denoised_by
from ctdenoise.slicewise import check_strength
from CTDenoiseSlicer import views, volumes
from CTDenoiseSlicer.preview import LivePreview
from CTDenoiseSlicer.tasks import Steps, run_engine, scratch_folder
from CTDenoiseSlicer.volumes import Node, voxels_of

MODEL_ATTRIBUTE = "CTDenoise.Model"
_HASH, _STRENGTH, _FINGERPRINT = "CTDenoise.WeightsHash", "CTDenoise.Strength", "CTDenoise.OriginalFingerprint"
_ORIGINAL, _REMOVED = "CTDenoiseOriginal", "CTDenoiseRemoved"


@dataclass(frozen=True)
class DenoisedVolume:
    """All its state is in MRML attributes and references, so it is saved with the scene."""

    node: Node

    @property
    def original(self) -> Node:
        return self.node.GetNodeReference(_ORIGINAL)

    @property
    def removed(self) -> Node:
        """Original minus denoised, at full strength."""
        return self.node.GetNodeReference(_REMOVED)

    @property
    def strength(self) -> float:
        return float(self.node.GetAttribute(_STRENGTH))

    def is_adjustable(self) -> bool:
        """Whether the volumes that it was blended from are still there and unchanged."""
        if not all(node and node.GetImageData() for node in (self.node, self.original, self.removed)):
            return False
        shapes = {voxels_of(node).shape for node in (self.node, self.original, self.removed)}
        return len(shapes) == 1 and _fingerprint(voxels_of(self.original)) == self.node.GetAttribute(_FINGERPRINT)

    def set_strength(self, strength: float) -> Steps[None]:
        """The first step updates what is on screen; the others, the rest of the volume."""
        if not self.is_adjustable():
            raise InputError("The original was changed or deleted, so the strength is fixed. Denoise it again.")
        self._record(check_strength(strength))
        original, removed, blended = map(voxels_of, (self.original, self.removed, self.node))
        for box in views.visible_boxes(self.node):
            _blend(original[box], removed[box], blended[box], strength)
        slicer.util.arrayFromVolumeModified(self.node)
        for slab, status in volumes.slabs(blended.shape, "Blending"):
            yield status
            _blend(original[slab], removed[slab], blended[slab], strength)
        slicer.util.arrayFromVolumeModified(self.node)

    def _record(self, strength: float) -> None:
        provenance = denoised_by(self.node.GetAttribute(MODEL_ATTRIBUTE), self.node.GetAttribute(_HASH), strength)
        self.node.SetAttribute(_STRENGTH, repr(strength))
        self.node.SetAttribute(volumes.PROVENANCE_ATTRIBUTE, provenance.record())


def denoise(
    original: Node,
    *,
    model: str = DEFAULT_MODEL,
    strength: float | None = None,
    device: str = "auto",
    source: str | None = None,
    assume_hu: bool = False,
    live: bool = False,
) -> Steps[tuple[DenoisedVolume, dict]]:
    """Add a denoised copy to the scene. Also returns what the engine reported. `live` shows slices as they come."""
    before, matrix = voxels_of(original), volumes.ijk_to_ras(original)
    info = read_info(find_model(model))
    strength = check_strength(info.default_strength if strength is None else strength)
    if info.is_multi_source:
        source = choose_source(info, source, volumes.vendor_of(original))  # The engine gets no DICOM header.
    options = [
        f"--model={model}",
        f"--device={device}",
        *[f"--source={source}"] * bool(source),
        *["--assume-hu"] * assume_hu,
    ]
    with scratch_folder() as scratch, LivePreview(original, scratch / "preview.npy", strength) as preview:
        if live:
            options += preview.options
            yield from preview.prepare()
        yield from volumes.write_volume(original, scratch / "scan.nrrd")
        report = yield from run_engine(
            ["denoise", scratch / "scan.nrrd", "-o", scratch / "denoised.mhd", "--strength=1", *options],
            scratch,
            preview.update if live else len,
        )
        node, removed = yield from _load(scratch / "denoised.raw", before, matrix, strength)
    if not original.GetScene():
        raise InputError("The volume was deleted while it was being denoised.")
    for name, value in (
        (MODEL_ATTRIBUTE, report["model"]),
        (_HASH, report["weights_sha256"]),
        (_FINGERPRINT, _fingerprint(before)),
    ):
        node.SetAttribute(name, value)
    result = DenoisedVolume(node)
    result._record(strength)
    reach = max(3 * float(voxels_of(removed)[len(before) // 2].std()), 5)
    volumes.add_beside(original, removed, "removed at full strength", (-reach, reach))
    volumes.add_beside(original, node, "denoised", volumes.window_of(original))
    node.SetNodeReferenceID(_ORIGINAL, original.GetID())
    node.SetNodeReferenceID(_REMOVED, removed.GetID())
    return result, report


def _load(path: Path, before: NDArray, matrix: NDArray, strength: float) -> Steps[tuple[Node, Node]]:
    dtype = np.int16 if path.stat().st_size == 2 * before.size else np.float32
    node, removed = (volumes.new_volume(before.shape, dtype, matrix) for _ in range(2))
    with path.open("rb") as file:
        for slab, status in volumes.slabs(before.shape, "Loading the result"):
            after = np.fromfile(file, dtype, before[slab].size).reshape(before[slab].shape)
            np.subtract(before[slab], after, out=voxels_of(removed)[slab], casting="unsafe")
            _blend(before[slab], voxels_of(removed)[slab], voxels_of(node)[slab], strength)
            yield status
    return node, removed


def _blend(original: NDArray, removed: NDArray, out: NDArray, strength: float) -> None:
    blended = np.multiply(removed, -strength, dtype=np.float32)
    blended += original
    out[...] = np.rint(blended, out=blended) if out.dtype.kind == "i" else blended


def _fingerprint(voxels: NDArray) -> str:
    """Of a sample, since all voxels would take too long while a slider moves."""
    return str(zlib.crc32(voxels.reshape(-1)[::1009].astype(np.float32).tobytes()))
