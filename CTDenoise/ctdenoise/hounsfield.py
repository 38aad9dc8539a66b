"""Telling CT in HU from everything else, by the values."""

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.padding import find_padding
from ctdenoise.scan import Scan

_SLICES_JUDGED = 9


def require_hounsfield(scan: Scan) -> None:
    """Raise unless the values look like HU or the user vouches for them."""
    planes = scan.planes()
    if scan.voxels.dtype.kind == "f" and not all(np.isfinite(plane).all() for plane in scan.voxels):
        raise InputError("The scan holds NaN or infinite values. Replace them, for example by -1000 HU (air).")
    if scan.assume_hu:
        return
    sample = planes[np.unique(np.linspace(0, len(planes) - 1, _SLICES_JUDGED).astype(int))]
    inside = np.concatenate([plane[~find_padding(plane)] for plane in sample])
    if cause := _why_not_hounsfield(sample, inside if inside.size else sample, labelled_ct=bool(scan.frames)):
        raise InputError(
            f"This is not CT in Hounsfield units: {cause} (values run from {sample.min():g} to {sample.max():g}). "
            "If they really are HU, as in a crop or a phantom, pass --assume-hu."
        )


def _why_not_hounsfield(everything: NDArray, inside: NDArray, *, labelled_ct: bool) -> str | None:
    def share(low: float, high: float, values: NDArray = inside) -> float:
        return np.count_nonzero((values >= low) & (values <= high)) / values.size

    if share(-20, 20) == 1 and share(-np.inf, -600, everything) == 0:
        return "the values look normalised"
    if share(-2200, -1800) > 0.05 and share(-1200, -850) > 0.05 and share(-150, 150) < 0.05:
        return "the values look offset by -1024, as if the rescale intercept was applied twice"
    if share(-np.inf, -1500) > 0.2:
        return "many values lie far below air"
    if share(-1300, -600) > 0.005:
        return None
    if share(-100, 300, everything) > 0.005 and share(850, 1250) > 0.15:
        return "the values look offset by 1024, with air near 0 and water near 1000"
    # A masked or noise-free object has its air or lung all in the padding; a small field of view may have none.
    if share(-1100, -600, everything) > 0.005 or (labelled_ct and share(-200, 300) > 0.3 and share(-200, -1) > 0.01):
        return None
    return "there is no air near -1000, so it may be MR, a picture or a windowed image"
