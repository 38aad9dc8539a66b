"""Simulating a lower dose for a whole scan."""

import math
from dataclasses import replace

from ctdenoise.errors import InputError
from ctdenoise.extras import require
from ctdenoise.progress import Progress, silent, track
from ctdenoise.provenance import Provenance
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
    require("astra", package="astra-toolbox (GPL-3; Linux and Windows only)", purpose="Simulating noise")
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
    voxels = store_planes(scan, track(noisy, stage="Simulating", total=len(planes), progress=progress))
    return replace(scan, voxels=voxels, provenance=Provenance("simulated", f"{level}, kernel {kernel}, seed {seed}"))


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
