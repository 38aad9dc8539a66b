"""Noise-free test objects with the sharp edges and uniform regions that real scans lack."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

_MATERIALS_HU = (-1000, -850, -100, 0, 50, 120, 350, 1000, 3000)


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
    """A square of overlapping discs and rods, in HU, from barely visible to metal."""
    rows, columns = np.indices((size, size), np.float32)
    image = np.full((size, size), rng.choice(_MATERIALS_HU[:6]), np.float32)
    blur = rng.uniform(0.4, 1.6)
    for radius in sorted(size * np.exp(rng.uniform(-4.5, 0, rng.integers(0, 10))), reverse=True):
        radii = (radius, radius * (1 if rng.random() < 0.5 else np.exp(rng.uniform(0, 3))))
        center = (rng.uniform(0, size), rng.uniform(0, size))
        shape = soft_ellipse(rows, columns, center=center, radii=radii, angle=rng.uniform(0, np.pi), blur=blur)
        image += shape * (rng.choice(_MATERIALS_HU) - image if rng.random() < 0.5 else rng.normal(0, 40))
    return image
