"""Libraries that the base install leaves out."""

from importlib.util import find_spec

from ctdenoise.errors import InputError


def require(module: str, *, package: str, purpose: str) -> None:
    """Say how to get an optional library, instead of failing on its import."""
    if find_spec(module) is None:
        raise InputError(
            f'{purpose} needs {package}, which is not installed. In a clone of CTDenoise, run: pip install ".[train]"'
        )
