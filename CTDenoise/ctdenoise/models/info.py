"""What a model file says about itself. Reading it needs only the standard library, so Slicer can."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ctdenoise.errors import InputError
from ctdenoise.version import __version__

FORMAT_VERSION = 1
METADATA_KEY = "ctdenoise"
_LONGEST_HEADER = 2**24


@dataclass(frozen=True)
class Scaling:
    """The network sees (HU - offset) / scale."""

    offset: float = 0.0
    scale: float = 1000.0
    low: float | None = None
    high: float | None = None
    """The network sees HU clipped to these, and what was clipped off is added back to its result."""

    def __post_init__(self) -> None:
        if not (math.isfinite(self.offset) and 0 < self.scale < math.inf):
            raise ValueError(f"an HU offset of {self.offset} with a scale of {self.scale} is not usable")
        if (self.low, self.high) != (None, None) and not -math.inf < self.low < self.high < math.inf:  # type: ignore[operator]
            raise ValueError(f"an HU range from {self.low} to {self.high} is not usable")


@dataclass(frozen=True)
class ModelInfo:
    architecture: str
    options: dict[str, Any] = field(default_factory=dict)
    """The architecture's constructor arguments."""
    scaling: Scaling = Scaling()
    sources: list[str] = field(default_factory=list)
    """The vendors or scanners that it learnt from."""
    recipe: dict[str, Any] = field(default_factory=dict)
    origin: str = ""
    """How it came to be, in a few words."""
    tested_on: dict[str, Any] = field(default_factory=dict)
    """The [lowest, highest] `noise_hu` and `slice_mm`, and the `body_parts`, as far as they are known."""
    default_strength: float = 1.0
    software_version: str = __version__

    @property
    def is_multi_source(self) -> bool:
        """Whether it has separate weights for each source, so that the choice of one matters."""
        return self.options.get("sources", 1) > 1

    def to_metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})}


def read_info(path: Path) -> ModelInfo:
    try:
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(min(length, _LONGEST_HEADER)))
        metadata = header.get("__metadata__") or {}
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is not a model file: it is damaged, or not in safetensors format.") from error
    if METADATA_KEY not in metadata:
        raise InputError(f"{path} is a safetensors file, but not a CTDenoise model.")
    try:
        fields = json.loads(metadata[METADATA_KEY])
        version = fields.pop("format_version")
        if version <= FORMAT_VERSION:
            return ModelInfo(**{**fields, "scaling": Scaling(**fields["scaling"])})
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"{path} is damaged: its description cannot be read ({error}).") from error
    raise InputError(
        f"{path} has model format {version}, newer than the {FORMAT_VERSION} that this release reads. Update CTDenoise."
    )
