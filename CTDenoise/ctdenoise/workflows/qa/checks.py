"""The measurements. They take any function as the denoiser, so each can be tried on one with a known answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ctdenoise.padding import find_padding
from ctdenoise.quality import noise
from ctdenoise.quality.lesion_response import Denoise, Response, find_blobs, lesion_response
from ctdenoise.quality.lesions import Lesion
from ctdenoise.quality.tissues import Tissue, find_tissues
from ctdenoise.quality.transfer import (
    Curve,
    Insert,
    detectability,
    find_inserts,
    insert_contrast,
    transfer_function,
)
from ctdenoise.simulation.calibration import fit_kernel
from ctdenoise.simulation.texture import noise_texture
from ctdenoise.simulation.thorax import LUNG_HU

LOW_CONTRAST_TASK = Lesion(10, 15, Tissue.SOFT_TISSUE)
LESIONS = (*(Lesion(size, density) for density in (550, 200) for size in (2.5, 5, 8)), LOW_CONTRAST_TASK)
_VIRTUAL_INSERTS = (Lesion(12, 500, Tissue.SOFT_TISSUE), Lesion(12, 100, Tissue.SOFT_TISSUE))
_REGION_SIZES = (64, 48, 32)
_FEWEST_PIXELS = 400
_BLOB_FIELD = (4, 384, 384)


@dataclass(frozen=True, eq=False)
class Checks:
    slabs: NDArray
    """A few acquired slices, each followed by its neighbours: (count, slices, rows, columns)."""
    offsets_mm: NDArray
    """Each slice's distance from its slab's first."""
    denoise: Denoise
    pixel_mm: float
    uniform: Sequence[tuple[int, slice, slice]] = ()
    inserts: Sequence[tuple[int, Insert]] = ()
    """Regions that the user gave, each with the index of its slice; without any, they are searched for."""

    @property
    def images(self) -> NDArray:
        return self.slabs[:, 0]

    @cached_property
    def denoised(self) -> NDArray:
        return self.denoise(self.slabs)

    def response(self, lesion: Lesion, tissue: Tissue | None = None) -> Response | None:
        return lesion_response(
            self.slabs, self.offsets_mm, self.denoised, self.denoise, lesion, pixel_mm=self.pixel_mm, tissue=tissue
        )

    @cached_property
    def tissues(self) -> NDArray:
        return np.array([find_tissues(image, self.pixel_mm) for image in self.denoised])

    def bias(self) -> list[dict[str, Any]]:
        rows, inside = [], ~np.array([find_padding(image) for image in self.images])
        for tissue in Tissue:
            mask = (self.tissues == tissue) & inside
            if tissue == Tissue.AIR:
                mask &= ndimage.uniform_filter(self.denoised, (1, 9, 9)) < -950
            # At a tissue's rim, any smoothing mixes in its neighbour.
            mask = ndimage.minimum_filter(mask, (1, 5, 5))
            if np.count_nonzero(mask) >= _FEWEST_PIXELS:
                before, after = (float(each[mask].mean(dtype=float)) for each in (self.images, self.denoised))
                rows.append({"tissue": tissue.label, "before_hu": before, "after_hu": after, "bias_hu": after - before})
        return rows

    @cached_property
    def noise(self) -> dict[str, dict[str, Any]]:
        """`before` and `after`; empty if the scan has no noise in uniform tissue."""
        results = {}
        for name, patches in zip(("before", "after"), self._uniform_patches(), strict=True):
            if not len(patches) or (name == "before" and noise.noise_sd(patches) < 0.5):
                return {}
            frequency, power = noise.radial_noise_power(patches)
            results[name] = {
                "sd_hu": noise.noise_sd(patches),
                "mean_frequency": noise.mean_frequency(patches) / self.pixel_mm,
                "peak_frequency": float(frequency[power.argmax()] / self.pixel_mm),
                "regions": f"{len(patches)} of {len(patches[0])} x {len(patches[0])}",
                "spectrum": Curve(frequency / self.pixel_mm, power * self.pixel_mm**2),
            }
        return results

    def transfer(self) -> list[dict[str, Any]]:
        """On the phantom's rods, and on discs that are added to uniform tissue."""
        edges: list[tuple[Any, ...]] = [
            ("rod", insert, *(each[slices].mean(axis=0) for each in (self.images, self.denoised)))
            for insert, slices in self._rods()
        ]
        for lesion in _VIRTUAL_INSERTS:
            if response := self.response(lesion):
                edges.append(("added disc", *self._edge(lesion, response.mean_image)))
        rows = []
        for kind, insert, *images in edges:
            before, after = (transfer_function(image, insert, self.pixel_mm) for image in images)
            row = {"insert": kind, "contrast_hu": round(insert_contrast(images[0], insert)), "curves": (before, after)}
            rows.append(
                row
                | {
                    f"ttf{level}_{name}": curve.falls_to(level / 100)
                    for level in (50, 10)
                    for name, curve in (("before", before), ("after", after))
                }
            )
        return rows

    def lesions(self) -> tuple[list[dict[str, Any]], dict[str, float]]:
        """A row for each lesion, and the faint one's d' by the formula. Without lung, nodules go into soft tissue."""
        rows, formula, has_lung = [], {}, np.mean(self.tissues == Tissue.LUNG) > 0.02
        for lesion in LESIONS:
            tissue = lesion.tissue if has_lung else Tissue.SOFT_TISSUE
            if not (response := self.response(lesion, tissue)):
                continue
            measures = {name: value for name, value in response._asdict().items() if name != "mean_image"}
            rows.append(
                {
                    "diameter_mm": lesion.diameter_mm,
                    "contrast_hu": lesion.contrast_hu,
                    "tissue": tissue.label,
                    **measures,
                }
            )
            if lesion == LOW_CONTRAST_TASK and self.noise:
                insert, *images = self._edge(lesion, response.mean_image)
                formula = {
                    name: detectability(
                        transfer_function(image, insert, self.pixel_mm),
                        self.noise[name]["spectrum"],
                        diameter_mm=lesion.diameter_mm,
                        contrast_hu=insert_contrast(image, insert),
                    )
                    for name, image in zip(("before", "after"), images, strict=True)
                }
        return rows, formula

    def blobs(self) -> dict[str, float]:
        """In empty lung, under simulated noise with the scan's level and spectrum."""
        if not self.noise:
            return {}
        (count, *shape), offsets = _BLOB_FIELD, self.offsets_mm[len(self.slabs) // 2]
        textures = noise_texture((count, len(offsets), *shape), fit_kernel(self.images), np.random.default_rng(0))
        textures[:, offsets == 0] = textures[:, :1]
        empty = LUNG_HU + self.noise["before"]["sd_hu"] * textures
        before, after = (find_blobs(each, self.pixel_mm) for each in (empty[:, 0], self.denoise(empty)))
        new = after & ~ndimage.maximum_filter(before, (1, 7, 7))
        counts = {"before": before, "after": after, "invented": new}
        return {
            "area_cm2": before.size * self.pixel_mm**2 / 100,
            **{name: int(each.sum()) for name, each in counts.items()},
        }

    def _uniform_patches(self) -> list[NDArray]:
        """The largest regions that hold no more structure than small ones, since they resolve lower frequencies."""
        if self.uniform:
            return [np.array([each[region] for region in self.uniform]) for each in (self.images, self.denoised)]
        small = noise.uniform_patches(self.images, self.images, self.denoised)
        for size in _REGION_SIZES if len(small[0]) else ():
            large = noise.uniform_patches(self.images, self.images, self.denoised, size=size)
            if len(large[0]) >= len(self.images) and noise.noise_sd(large[1]) < 1.25 * noise.noise_sd(small[1]):
                return large
        return small

    def _rods(self) -> list[tuple[Insert, list[int]]]:
        """Each with the slices in which it lies at the same place, whose mean holds less noise."""
        found = self.inserts or [
            (index, insert) for index, image in enumerate(self.images) for insert in find_inserts(image, self.pixel_mm)
        ]
        rods: list[tuple[Insert, list[int]]] = []
        for index, insert in found:
            same = next((slices for other, slices in rods if np.allclose(other, insert, atol=0.25)), None)
            if same is not None:
                same.append(index)
            elif not any(np.allclose(other, insert, atol=3) for other, _ in rods):
                rods.append((insert, [index]))
        return rods

    def _edge(self, lesion: Lesion, seen: NDArray) -> tuple[Insert, NDArray, NDArray]:
        middle = lesion.reach(self.pixel_mm) + 4
        insert = Insert(middle, middle, lesion.diameter_mm / 2 / self.pixel_mm)
        return insert, np.pad(lesion.image(self.pixel_mm), 4), np.pad(seen, 4, mode="edge")
