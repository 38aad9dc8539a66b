"""A passing volume that shows each slice as soon as it is denoised. The others stay black."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

import numpy as np
import slicer

from ctdenoise import preview
from ctdenoise.padding import PADDING_HU
from ctdenoise.scan import Scan
from ctdenoise.slicewise import blend
from CTDenoiseSlicer import views, volumes
from CTDenoiseSlicer.scene import remove_nodes
from CTDenoiseSlicer.tasks import Status, Steps
from CTDenoiseSlicer.volumes import Node, voxels_of

_SECONDS_BETWEEN_UPDATES = 0.3
_PLANES_A_STEP = 24


class LivePreview:
    def __init__(self, original: Node, path: Path, strength: float) -> None:
        self._original, self._strength = original, strength
        self._scan = Scan(voxels_of(original), volumes.geometry_of(original))
        on_screen = volumes.world_to_indices(original)(views.view_center()[None])
        index = self._scan.plane_geometry().to_indices(self._scan.geometry.to_points(on_screen))[0, 2]
        self._file = preview.Preview(path, max(round(index), 0))
        self._node: Node = None
        self._shown, self._updated = 0, 0.0
        self._restore_views: Callable[[], object] = tuple

    @property
    def options(self) -> list[str]:
        return [f"--preview={self._file.path}", f"--preview-from={self._file.first}"]

    def prepare(self) -> Steps[None]:
        self._node = volumes.new_volume(self._scan.voxels.shape, np.int16, volumes.ijk_to_ras(self._original))
        self._node.SetSaveWithScene(False)
        self._node.SetHideFromEditors(True)  # Or a saved scene would still list it.
        for slab, status in volumes.slabs(self._scan.voxels.shape, "Starting"):
            voxels_of(self._node)[slab] = PADDING_HU
            yield status

    def update(self, status: Status) -> None:
        is_due = time.monotonic() - self._updated > _SECONDS_BETWEEN_UPDATES
        if not (is_due and status.stage.startswith(preview.STAGE) and status.done > self._shown):
            return
        arrived = self._file.order(self._scan)[self._shown : status.done][:_PLANES_A_STEP]
        before, after = self._scan.planes(), np.load(self._file.path, mmap_mode="r")
        shown = self._scan.planes(voxels_of(self._node))
        for index in arrived:
            shown[index] = np.rint(blend(before[index], after[index], self._strength))
        window = volumes.window_of(self._original)
        if not self._shown:
            volumes.add_beside(self._original, self._node, "being denoised", window)
            self._restore_views = views.remember()
            self._node.GetDisplayNode().SetSaveWithScene(False)
            views.show_side_by_side(views.Layers(self._original), views.Layers(self._node))
        views.set_window([self._node], window)
        slicer.util.arrayFromVolumeModified(self._node)
        self._shown, self._updated = self._shown + len(arrived), time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._node and self._node.GetScene():
            if error:
                self._restore_views()
            remove_nodes([self._node])
