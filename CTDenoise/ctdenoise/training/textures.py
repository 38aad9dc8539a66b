"""Fields of noise that are made once and cropped often, since making each anew would take longer than a step."""

import numpy as np
from numpy.typing import NDArray

SPARE_PIXELS = 32
"""By which a field is larger than the patch."""
_STEPS_AN_SD = 26


def as_bytes(noise: NDArray) -> NDArray[np.int8]:
    return np.asarray(np.rint(noise * _STEPS_AN_SD).clip(-127, 127), np.int8)


def random_crop(texture: NDArray, size: int, rng: np.random.Generator) -> NDArray[np.float32]:
    """From three independent fields, in any order and of either sign."""
    top, left = rng.integers(texture.shape[-1] - size + 1, size=2)
    crop = texture[rng.permutation(3), top : top + size, left : left + size].astype(np.float32)
    return np.asarray(crop * np.float32(rng.choice([-1, 1]) / _STEPS_AN_SD))


def share_noise(noise: NDArray, correlation: float) -> NDArray:
    """Overlapping slices and helical interpolation give a slice's neighbours some of its noise."""
    noise[1:] = correlation * noise[0] + (1 - correlation**2) ** 0.5 * noise[1:]
    return noise


def patch_axis(size: int) -> NDArray[np.float32]:
    return np.linspace(-1, 1, size, dtype=np.float32)


def ramp(size: int, rng: np.random.Generator) -> NDArray[np.float32]:
    """A smooth step from 0 to 1, at a random place and angle."""
    down, across, offset = rng.normal(0, (0.8, 0.8, 0.4)).tolist()
    return np.asarray(0.5 + 0.5 * np.tanh(down * patch_axis(size)[:, None] + across * patch_axis(size) + offset))
