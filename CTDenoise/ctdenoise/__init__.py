"""Denoise low-dose CT. Importing this loads no heavy library: each name is imported when first used."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ctdenoise.errors import InputError
from ctdenoise.version import __version__

if TYPE_CHECKING:
    from ctdenoise.api import contrast, denoise, evaluate, pairs, read, register, simulate, train, write
    from ctdenoise.geometry import Geometry
    from ctdenoise.io.itk import to_image
    from ctdenoise.models.model import load_model
    from ctdenoise.scan import Scan

__all__ = [
    "Geometry",
    "InputError",
    "Scan",
    "__version__",
    "contrast",
    "denoise",
    "evaluate",
    "load_model",
    "pairs",
    "read",
    "register",
    "simulate",
    "to_image",
    "train",
    "write",
]

_HOMES = {"Geometry": "geometry", "Scan": "scan", "load_model": "models.model", "to_image": "io.itk"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return resolve_name(f"{__name__}.{_HOMES.get(name, 'api')}:{name}")


def __dir__() -> list[str]:
    return __all__
