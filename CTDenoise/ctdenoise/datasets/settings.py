"""How a dataset is built."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from ctdenoise.errors import InputError
from ctdenoise.quality.patches import Selection


@dataclass(frozen=True)
class PairSettings:
    selection: Selection = field(default_factory=Selection)
    noise: str = "real"
    i0: float | None = None
    dose: float | None = None
    """With neither this nor `i0`, simulated noise matches the case's low-dose scan, or else its DLPs."""
    preset: str = "default"
    parameter_files: tuple[Path, ...] = ()
    warp: str = "low"
    """Which scan is resampled. docs/datasets.md compares the two."""
    seed: int = 0
    allow_gaps: bool = False
    assume_hu: bool = False

    def __post_init__(self) -> None:
        if self.noise not in ("real", "synthetic") or self.warp not in ("normal", "low"):
            raise InputError("The noise is real or synthetic, and the scan to warp is normal or low.")
        if self.i0 is not None and (self.dose is not None or not 1 <= self.i0 < math.inf):
            raise InputError("Give --i0 as a number of photons, at least 1, and without --dose.")
        if self.seed < 0 or not (self.dose is None or 0 < self.dose < 1):
            raise InputError("The dose is a fraction between 0 and 1, and the seed is not negative.")
