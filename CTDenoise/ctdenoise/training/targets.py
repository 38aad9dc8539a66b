"""Clean patches, cut from clinical scans, for a network to learn from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from ctdenoise.errors import InputError
from ctdenoise.padding import fill_padding, find_padding
from ctdenoise.quality.noise import noise_sd, uniform_regions
from ctdenoise.simulation.shapes import random_shapes, soft_ellipse

_BODY_HU = -950
_LUNG_HU = -500
_GRID = 8
_GENERATED_SHARE = 0.12
_LESION_SHARE = 0.35


@dataclass(frozen=True)
class _Slice:
    image: NDArray[np.int16]
    noise_sd: float
    centers: NDArray[np.intp]


class Targets:
    """Draws patches at many scales from real slices, with lesions added, and from generated shapes."""

    def __init__(self, images: Iterable[NDArray]) -> None:
        self._slices = [prepared for image in images if (prepared := _prepare(image))]
        if not self._slices:
            raise InputError("No slice has uniform soft tissue in which to measure its noise.")
        # Noisy slices make poor targets: a network learns to keep what they hold.
        weights = np.array([1 / max(each.noise_sd, 15) ** 2 for each in self._slices])
        self._chances = weights / weights.sum()

    def draw(self, size: int, rng: np.random.Generator) -> tuple[NDArray[np.float32], float]:
        """A patch in HU, and about how much noise it still holds."""
        if rng.random() < _GENERATED_SHARE:
            return random_shapes(size, rng), 0.0
        chosen = self._slices[rng.choice(len(self._slices), p=self._chances)]
        # Shrinking makes anatomy sharper and cleaner than any scan; enlarging stands for a small field of view.
        zoom = rng.choice([1.0, rng.uniform(0.45, 1), rng.uniform(1, 2)], p=[0.4, 0.5, 0.1])
        side = min(round(size / zoom), *chosen.image.shape)
        center = chosen.centers[rng.integers(len(chosen.centers))] + rng.integers(_GRID, size=2)
        top, left = np.clip(center - side // 2, 0, np.subtract(chosen.image.shape, side))
        crop = torch.from_numpy(chosen.image[top : top + side, left : left + side].astype(np.float32))
        patch = functional.interpolate(crop[None, None], (size, size), mode="bicubic", antialias=True)[0, 0].numpy()
        patch = np.rot90(patch[:: rng.choice([-1, 1])], int(rng.integers(4))).copy()
        if rng.random() < _LESION_SHARE:
            _add_lesions(patch, rng)
        return patch, chosen.noise_sd * min(size / side, 1) ** 0.7


def _prepare(image: NDArray) -> _Slice | None:
    regions = uniform_regions(image)
    if not regions:
        return None
    coarse = image[::_GRID, ::_GRID]
    body, lung = np.argwhere(coarse > _BODY_HU), np.argwhere((coarse > _BODY_HU) & (coarse < _LUNG_HU))
    return _Slice(
        image=fill_padding(image, find_padding(image)).round().astype(np.int16),
        noise_sd=noise_sd(np.stack([image[region] for region in regions])),
        centers=np.concatenate([body, lung]) * _GRID,  # Lung counts twice: its detail is the easiest to lose.
    )


def _add_lesions(patch: NDArray[np.float32], rng: np.random.Generator) -> None:
    """Small nodules are too rare in the scans for a network to learn to keep them."""
    rows, columns = np.ogrid[: len(patch), : len(patch)]
    rows, columns = rows.astype(np.float32), columns.astype(np.float32)
    for row, column in rng.integers(len(patch), size=(rng.integers(1, 5), 2)):
        radius = np.exp(rng.uniform(0.1, 2))
        contrast = rng.uniform(80, 800) if patch[row, column] < _LUNG_HU else rng.normal(0, 45)
        radii = (radius, radius * rng.uniform(1, 1.4))
        patch += contrast * soft_ellipse(
            rows, columns, center=(row + rng.random(), column + rng.random()), radii=radii, blur=rng.uniform(0.5, 1.1)
        )
