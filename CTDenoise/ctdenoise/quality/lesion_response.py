"""What a denoiser does to lesions that were put into a scan, and which it makes up from noise."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ctdenoise.quality.lesions import Lesion, clear_sites, window_at, with_lesions
from ctdenoise.quality.tissues import Tissue

Denoise = Callable[[NDArray], NDArray]
"""From slabs, (count, slices, rows, columns), to the first slice of each, denoised."""

FAINTEST_NODULE = Lesion(4, 100)
_SITES_A_SLICE = 24
_FEWEST_SITES = 4


class Response(NamedTuple):
    sites: int
    contrast_kept: float
    volume_kept: float
    """From the central section's area above half the true contrast, as if the lesion stayed round."""
    detectability_before: float
    detectability_after: float
    """d' of a matched filter, between these sites with and without the lesion."""
    mean_image: NDArray


def lesion_response(
    slabs: NDArray,
    offsets_mm: NDArray,
    denoised: NDArray,
    denoise: Denoise,
    lesion: Lesion,
    *,
    pixel_mm: float,
    tissue: Tissue | None = None,
) -> Response | None:
    """The lesion as it comes out is denoise(scan + lesion) - denoise(scan). None if there is no room for it."""
    # Choosing places by the noisy scan would choose them by their noise.
    sites = [clear_sites(each, lesion, pixel_mm=pixel_mm, count=_SITES_A_SLICE, tissue=tissue) for each in denoised]
    windows = [(index, *window_at(site, lesion.reach(pixel_mm))) for index, own in enumerate(sites) for site in own]
    if len(windows) < _FEWEST_SITES:
        return None
    images, inserted = slabs[:, 0], np.empty(slabs.shape, np.float32)
    for at, offset in np.ndenumerate(offsets_mm):
        inserted[at] = with_lesions(slabs[at], lesion, sites[at[0]], pixel_mm=pixel_mm, offset_mm=offset)
    changed = denoise(inserted)
    before, absent, present = (np.array([each[at] for at in windows], float) for each in (images, denoised, changed))
    truth, seen = lesion.image(pixel_mm) / lesion.contrast_hu, (present - absent) / lesion.contrast_hu
    core, template = truth >= 0.5 * truth.max(), truth - truth.mean()
    areas = _above_half(seen / truth.max()).sum(axis=(1, 2)) / _above_half(truth / truth.max()).sum()
    return Response(
        len(windows),
        float(seen[:, core].mean() / truth[core].mean()),
        float(np.mean(areas**1.5)),
        _separation(before, before + lesion.image(pixel_mm), template),
        _separation(absent, present, template),
        lesion.contrast_hu * seen.mean(axis=0),
    )


def find_blobs(images: NDArray, pixel_mm: float) -> NDArray[np.bool_]:
    """The centre of each round spot that stands out as much as `FAINTEST_NODULE` does."""
    sigma = FAINTEST_NODULE.diameter_mm / 3 / pixel_mm

    def response(stack: NDArray) -> NDArray:
        fine = ndimage.gaussian_filter(stack.astype(np.float32), (0, sigma, sigma))
        return np.asarray(fine - ndimage.gaussian_filter(fine, (0, 2 * sigma, 2 * sigma)))

    threshold = response(np.pad(FAINTEST_NODULE.image(pixel_mm), round(8 * sigma))[None]).max()
    strength, side = response(images), 2 * round(2 * sigma) + 1
    return np.asarray((strength >= threshold) & (strength == ndimage.maximum_filter(strength, (1, side, side))))


def _above_half(shares: NDArray) -> NDArray:
    """A soft threshold, since a small lesion's area would otherwise jump by whole pixels."""
    return np.clip(5 * shares - 2, 0, 1)


def _separation(absent: NDArray, present: NDArray, template: NDArray) -> float:
    without, with_lesion = (np.tensordot(each, template) for each in (absent, present))
    spread = np.sqrt((without.var(ddof=1) + with_lesion.var(ddof=1)) / 2)
    return float(abs(with_lesion.mean() - without.mean()) / max(spread, 1e-9))
