"""The registry of architectures. Listing them loads no torch."""

import os
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ctdenoise.errors import InputError

if TYPE_CHECKING:
    from ctdenoise.networks.base import Network

if Path("/sys/kernel/mm/transparent_hugepage").exists():
    # Each layer's result is fresh memory, and touching it in small pages can take as long as computing it.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

ARCHITECTURES = {
    "ld-cnn": "ld_cnn:LdCnn",
    "dncnn": "dncnn:DnCnn",
    "red-cnn": "red_cnn:RedCnn",
    "cnn-vgg": "cnn_vgg:CnnVgg",
    "wgan-vgg": "cnn_vgg:CnnVgg",
    "wgan-ram": "wgan_ram:WganRam",
    "map-nn": "map_nn:MapNn",
    "minf-mcnn": "minf_mcnn:MinfMcnn",
    "mdftn": "mdftn:Mdftn",
    "red-cnn-dftm": "red_cnn:RedCnnDftm",
    "swift": "swift:Swift",
}


def require_architecture(architecture: str) -> None:
    if not isinstance(architecture, str) or architecture not in ARCHITECTURES:
        raise InputError(f"Unknown architecture '{architecture}'. Choose from: {', '.join(ARCHITECTURES)}.")


def has_source_branches(architecture: str) -> bool:
    return hasattr(_class_of(architecture), "all_sources")


def build_network(architecture: str, **options: Any) -> "Network":
    """Make an untrained network."""
    network: Network = _class_of(architecture)(**options)
    return network


def _class_of(architecture: str) -> Any:
    require_architecture(architecture)
    return resolve_name(f"{__name__}.{ARCHITECTURES[architecture]}")
