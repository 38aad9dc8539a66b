"""Noise-free test objects with the sharp edges and uniform regions that real scans lack."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

_MATERIALS_HU = (-1000, -850, -100, 0, 50, 120, 350, 1000, 3000)
_LUNG_HU = -500
_SLAB = (0, -1, 1)
"""A slice, and those before and after it."""


def soft_ellipse(
    rows: NDArray,
    columns: NDArray,
    *,
    center: tuple[float, float],
    radii: tuple[float, float],
    angle: float = 0,
    blur: float,
) -> NDArray:
    """1 inside an ellipse and 0 outside, with an edge blurred by a Gaussian of SD `blur`."""
    down, across = rows - center[0], columns - center[1]
    first = (down * np.cos(angle) + across * np.sin(angle)) / radii[0]
    second = (across * np.cos(angle) - down * np.sin(angle)) / radii[1]
    radius = np.hypot(first, second) + 1e-6
    slope = np.hypot(first / radii[0], second / radii[1]) / radius + 1e-6
    return ndtr((1 - radius) / slope / blur)


def random_shapes(size: int, rng: np.random.Generator) -> NDArray[np.float32]:
    """A slice and its two neighbours, of overlapping discs and rods, in HU, from barely visible to metal."""
    rows, columns = np.indices((size, size), np.float32)
    slab = np.full((3, size, size), rng.choice(_MATERIALS_HU[:6]), np.float32)
    blur, slant = rng.uniform(0.4, 1.6), rng.choice([0, 0.3, 1, 4])
    for radius in sorted(size * np.exp(rng.uniform(-4.5, 0, rng.integers(0, 10))), reverse=True):
        radii = (radius, radius * (1 if rng.random() < 0.5 else np.exp(rng.uniform(0, 3))))
        center, shift, angle = rng.uniform(0, size, 2), rng.normal(0, slant, 2), rng.uniform(0, np.pi)
        shape = np.array(
            [
                soft_ellipse(rows, columns, center=tuple(center + at * shift), radii=radii, angle=angle, blur=blur)
                for at in _SLAB
            ]
        )
        if slant and rng.random() < 0.3:
            shape *= rng.choice([0, rng.random(), 1], (3, 1, 1))
        slab += shape * (rng.choice(_MATERIALS_HU) - slab if rng.random() < 0.5 else rng.normal(0, 40))
    return slab


def add_lesions(slab: NDArray[np.float32], rng: np.random.Generator, *, step: float) -> None:
    """Spheres, and discs in the middle slice alone. `step` is the distance between slices, in pixels.

    Small nodules are too rare in scans for a network to learn to keep them.
    """
    size = slab.shape[-1]
    for row, column in rng.integers(size, size=(rng.integers(1, 6), 2)).tolist():
        in_lung = slab[0, row, column] < _LUNG_HU
        radius = float(np.exp(rng.uniform(0.1, 1.8) if in_lung else rng.uniform(0.5, 2.4)))
        contrast = 90 * 9 ** rng.random() if in_lung else rng.normal(0, 40)
        reach, stretch, blur = int(1.3 * radius) + 4, rng.uniform(1, 1.3), rng.uniform(0.5, 1.1)
        window = tuple(slice(max(at - reach, 0), min(at + reach + 1, size)) for at in (row, column))
        rows, columns = np.ogrid[window]
        center, depth = (row + rng.random(), column + rng.random()), rng.uniform(-0.7, 0.7) * radius
        for image, at in zip(slab[: 1 if rng.random() < 0.35 else 3], _SLAB, strict=False):
            if (section := radius**2 - (depth + at * step) ** 2) > 0.1:
                radii = (section**0.5, stretch * section**0.5)
                image[window] += contrast * soft_ellipse(rows, columns, center=center, radii=radii, blur=blur)
