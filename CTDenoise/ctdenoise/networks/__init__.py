"""The registry of architectures. Listing them loads no torch."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ctdenoise.errors import InputError

if TYPE_CHECKING:
    from ctdenoise.networks.base import Network

ARCHITECTURES = {
    "swift": "swift:Swift",
}


def build_network(architecture: str, **options: Any) -> "Network":
    """Make an untrained network."""
    if architecture not in ARCHITECTURES:
        raise InputError(f"Unknown architecture '{architecture}'. Choose from: {', '.join(ARCHITECTURES)}.")
    network: Network = resolve_name(f"{__name__}.{ARCHITECTURES[architecture]}")(**options)
    return network
