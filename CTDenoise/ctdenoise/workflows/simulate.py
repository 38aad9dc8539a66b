"""Simulating a lower dose for a whole scan."""

import math
from collections.abc import Iterable
from dataclasses import replace

from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.extras import require
from ctdenoise.progress import Progress, silent, track
from ctdenoise.provenance import Provenance
from ctdenoise.quality.noise import scan_noise
from ctdenoise.scan import Scan
from ctdenoise.simulation.kernel import KERNELS
from ctdenoise.slicewise import store_planes


def simulate_scan(
    scan: Scan,
    *,
    dose: float | None = None,
    i0: float | None = None,
    kernel: str = "auto",
    seed: int = 0,
    progress: Progress = silent,
) -> Scan:
    _check_settings(dose, i0, kernel, seed)
    _require_astra()
    from ctdenoise.simulation.calibration import fit_kernel
    from ctdenoise.simulation.low_dose import add_poisson_noise, reduce_dose

    planes = scan.planes()
    spectrum = fit_kernel(planes) if kernel == "auto" else KERNELS[kernel]
    if i0 is not None:
        level = f"I0 {i0:g}"
        noisy = add_poisson_noise(planes, pixel_mm=scan.pixel_mm, i0=i0, kernel=spectrum, seed=seed)
    elif dose is not None:
        level = f"dose {dose:g}"
        noisy = reduce_dose(planes, pixel_mm=scan.pixel_mm, dose=dose, kernel=spectrum, seed=seed, progress=progress)
    return _with_planes(scan, noisy, f"{level}, kernel {kernel}, seed {seed}", progress)


def simulate_like(scan: Scan, low: Scan, *, seed: int = 0, progress: Progress = silent) -> Scan:
    """Plain Poisson noise through the low-dose scan's kernel, as much as makes the scan as noisy as that."""
    _require_astra()
    from ctdenoise.simulation.calibration import fit_kernel
    from ctdenoise.simulation.low_dose import add_poisson_noise, photons_for_noise

    planes, own, wanted = scan.planes(), scan_noise(scan.planes()), scan_noise(low.planes())
    if own is None or wanted is None or wanted <= own:
        cause = (
            "no uniform tissue to measure noise in"
            if None in (own, wanted)
            else "no more noise than the normal-dose one"
        )
        raise InputError(f"The low-dose scan has {cause}, so there is none to match. Are they swapped? Or pass --i0.")
    kernel = fit_kernel(low.planes())
    i0 = photons_for_noise(planes, math.sqrt(wanted**2 - own**2), pixel_mm=scan.pixel_mm, kernel=kernel)
    noisy = add_poisson_noise(planes, pixel_mm=scan.pixel_mm, i0=i0, kernel=kernel, seed=seed)
    return _with_planes(scan, noisy, f"I0 {i0:.0f}, matched, seed {seed}", progress)


def _with_planes(scan: Scan, planes: Iterable[NDArray], settings: str, progress: Progress) -> Scan:
    voxels = store_planes(scan, track(planes, stage="Simulating", total=len(scan.planes()), progress=progress))
    return replace(scan, voxels=voxels, provenance=Provenance("simulated", settings))


def _require_astra() -> None:
    require("astra", package="astra-toolbox (GPL-3; Linux and Windows only)", purpose="Simulating noise")


def _check_settings(dose: float | None, i0: float | None, kernel: str, seed: int) -> None:
    if (dose is None) == (i0 is None):
        raise InputError("Give either --dose or --i0.")
    if dose is not None and not 0 < dose <= 1:
        raise InputError(f"The dose is a fraction above 0 and at most 1, such as 0.25 for a quarter; got {dose:g}.")
    if i0 is not None and not 1 <= i0 < math.inf:
        raise InputError(f"I0 is a number of photons, at least 1; got {i0:g}.")
    if kernel != "auto" and kernel not in KERNELS:
        raise InputError(f"Unknown kernel '{kernel}'. Choose from: auto, {', '.join(KERNELS)}.")
    if seed < 0:
        raise InputError(f"The seed must not be negative; got {seed}.")
