"""A generated chest with small nodules, for the demo, sample data and tests. It needs only numpy and scipy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ctdenoise.geometry import Geometry
from ctdenoise.padding import PADDING_HU
from ctdenoise.provenance import Provenance
from ctdenoise.scan import Scan
from ctdenoise.simulation.kernel import KERNELS
from ctdenoise.simulation.shapes import soft_ellipse
from ctdenoise.simulation.texture import noise_texture

LUNG_HU = -850
_FIELD_MM = 360
_BLUR_MM = 0.5


class Nodule(NamedTuple):
    center: tuple[float, float, float]
    """LPS mm."""
    diameter: float
    hounsfield: float


NODULES = (
    Nodule((-92.0, 30.0, 0.0), 8.0, 30),
    Nodule((-80.0, -40.0, 0.0), 3.0, 30),
    Nodule((98.0, 20.0, 0.0), 5.0, 30),
    Nodule((70.0, 55.0, 0.0), 6.0, -600),
)

# Centre (x, y), half-axes and HU, drawn in this order.
_BODY = (((0, 0), (165, 118), -100), ((0, 0), (152, 105), 50))
_LUNGS = ((-72, 2), (72, 2))
_MEDIASTINUM = (
    ((12, -32), (52, 46), -90),
    ((12, -32), (47, 41), 45),
    ((20, 36), (13, 13), 160),
    ((-8, 22), (7, 6), -1000),
    ((0, 68), (20, 18), 750),
    ((0, 68), (17, 15), 220),
    ((0, -97), (14, 5), 500),
)


def generate_thorax(*, size: int = 512, slices: int = 9, thickness: float = 1.25) -> Scan:
    """The noise-free chest. Its middle slice, at z = 0, passes through every nodule."""
    pixel = _FIELD_MM / size
    corner = -pixel * (size - 1) / 2
    geometry = Geometry.from_parts(
        spacing=(pixel, pixel, thickness), origin=(corner, corner, -thickness * (slices // 2))
    )
    z, y, x = np.meshgrid(
        *(
            geometry.origin[axis] + geometry.spacing[axis] * np.arange(count)
            for axis, count in ((2, slices), (1, size), (0, size))
        ),
        indexing="ij",
        sparse=True,
    )
    section, lungs = _cross_section(x[0], y[0])
    vessels = np.zeros((slices, size, size), np.float32)
    for start, end, radius in _vessel_tree():
        _draw_rod(vessels, (x, y, z), start, end, radius)
    for nodule in NODULES:
        distance = np.sqrt(sum((axis - at) ** 2 for axis, at in zip((x, y, z), nodule.center, strict=True)))
        # Clear lung around each nodule, so that its contrast has a known value.
        vessels *= ndtr(distance - nodule.diameter / 2 - 9)
        vessels += ndtr((nodule.diameter / 2 - distance) / _BLUR_MM) * (nodule.hounsfield - LUNG_HU) / (40 - LUNG_HU)
    voxels = np.where(np.hypot(x, y) > _FIELD_MM / 2, PADDING_HU, section + lungs * vessels * (40 - LUNG_HU))
    return Scan(np.rint(voxels).astype(np.int16), geometry, Provenance("generated", "thorax"))


def low_dose_thorax(clean: Scan, *, noise_hu: float = 60, seed: int = 0) -> Scan:
    """The chest with noise that streaks along its wide axis."""
    rng = np.random.default_rng(seed)
    rays = np.exp(0.6 * np.cos(np.linspace(0, 2 * np.pi, 90, endpoint=False)))
    noise = np.stack(
        [noise_texture(image.shape, KERNELS["standard"], rng, ray_variance=rays) for image in clean.voxels]
    )
    voxels = np.where(clean.voxels == PADDING_HU, PADDING_HU, np.rint(clean.voxels + noise_hu * noise))
    return Scan(voxels.astype(np.int16), clean.geometry, Provenance("generated", "low-dose thorax"))


def _cross_section(x: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
    """All that is the same in every slice, and the share of each pixel that is lung."""
    ribs = [((141 * np.cos(angle), 95 * np.sin(angle)), (6, 4.5), 700) for angle in np.radians(np.arange(15, 360, 30))]
    image = np.full(np.broadcast_shapes(x.shape, y.shape), -1000.0)
    lungs = np.zeros_like(image)
    for center, radii, value in (*_BODY, *((at, (56, 74), LUNG_HU) for at in _LUNGS), *_MEDIASTINUM, *ribs):
        shape = soft_ellipse(x, y, center=center, radii=radii, blur=_BLUR_MM)
        image += shape * (value - image)
        lungs += shape * ((value == LUNG_HU) - lungs)
    return image, lungs


def _vessel_tree() -> list[tuple[NDArray, NDArray, float]]:
    rng = np.random.default_rng(1)
    tips = [
        (np.array([side * 38.0, 8, 0]), np.array([side, *rng.normal(0, 0.9, 2)]), 3.0)
        for side in (-1, 1)
        for _ in range(9)
    ]
    rods = []
    while tips:
        start, heading, radius = tips.pop()
        heading = heading / np.linalg.norm(heading)
        rods.append((start, start + heading * (8 + 5 * radius), radius))
        if radius > 0.7:
            tips += [(rods[-1][1], heading + rng.normal(0, 0.55, 3), radius * 0.68) for _ in range(2)]
    return rods


def _draw_rod(volume: NDArray, axes: tuple[NDArray, ...], start: NDArray, end: NDArray, radius: float) -> None:
    low, high = np.minimum(start, end) - radius - 2, np.maximum(start, end) + radius + 2
    box = [slice(*np.searchsorted(axis.ravel(), (low[index], high[index]))) for index, axis in enumerate(axes)]
    x, y, z = (axis.ravel()[span] - at for axis, span, at in zip(axes, box, start, strict=True))
    offsets = np.stack(np.broadcast_arrays(x, y[:, None], z[:, None, None]), axis=-1)
    along = np.clip(offsets @ (end - start) / np.sum((end - start) ** 2), 0, 1)
    distance = np.linalg.norm(offsets - along[..., None] * (end - start), axis=-1)
    target = volume[box[2], box[1], box[0]]
    np.maximum(target, ndtr((radius - distance) / _BLUR_MM), out=target)
