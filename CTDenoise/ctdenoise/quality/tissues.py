"""A rough map of air, lung, fat, soft tissue and bone, which noise does not upset."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ctdenoise.blocks import block_means

_BLOCK_MM = 2.8
_SMALLEST_PART = 0.12
_LUNG_BELOW_HU = -400
_AIR_BELOW_HU = -975
_FAT_BELOW_HU = -30
_BONE_ABOVE_HU = 250


class Tissue(IntEnum):
    AIR = 0
    LUNG = 1
    FAT = 2
    SOFT_TISSUE = 3
    BONE = 4

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


def find_tissues(image: NDArray, pixel_mm: float) -> NDArray[np.uint8]:
    """Each pixel's `Tissue`. Padding and the couch count as air; gas inside the body counts as lung."""
    block = max(round(_BLOCK_MM / pixel_mm), 1)
    padded = np.pad(image, [(0, -side % block) for side in image.shape], mode="edge").clip(-1024, None)
    coarse = block_means(padded, block, block)
    labels = np.where(
        _body(coarse), 1 + np.digitize(coarse, (_LUNG_BELOW_HU, _FAT_BELOW_HU, _BONE_ABOVE_HU)), Tissue.AIR
    )
    return labels.astype(np.uint8).repeat(block, axis=0).repeat(block, axis=1)[: len(image), : image.shape[1]]


def _body(coarse: NDArray) -> NDArray[np.bool_]:
    parts, _ = ndimage.label(ndimage.binary_opening(coarse > _LUNG_BELOW_HU, np.ones((3, 3))))
    areas = np.bincount(parts.ravel())
    areas[0] = 0
    solid = (areas > _SMALLEST_PART * areas.max())[parts]
    # A thin chest wall or a small field of view leaves a lung open. It still has body on three sides.
    walls = sum(
        np.logical_or.accumulate(solid[view], axis)[view].astype(int)
        for axis, view in ((0, np.s_[:]), (0, np.s_[::-1]), (1, np.s_[:]), (1, np.s_[:, ::-1]))
    )
    open_lung = (walls >= 3) & ~solid & (ndimage.uniform_filter(coarse, 3) > _AIR_BELOW_HU)
    open_lung = ndimage.binary_opening(open_lung, np.ones((3, 3)), iterations=2)
    open_lung = ndimage.binary_dilation(open_lung, iterations=3, mask=walls >= 3)
    return np.asarray(ndimage.binary_fill_holes(solid | open_lung))
