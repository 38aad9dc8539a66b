"""Slicer's .mrk.json files."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError

_TO_LPS = {"LPS": (1, 1, 1), "RAS": (-1, -1, 1)}
_TO_MM = {"mm": 1, "um": 0.001}


class Markup(NamedTuple):
    kind: str
    """Slicer's name for it, such as `Line` or `Fiducial`."""
    points: NDArray[np.float64]
    """Those that were placed, in LPS mm."""


def read_markups(path: Path) -> list[Markup]:
    try:
        return [_markup(each) for each in json.loads(path.read_bytes())["markups"]]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"{path} is not a Slicer markups file ({type(error).__name__}: {error}).") from error


def _markup(fields: dict[str, Any]) -> Markup:
    placed = [each for each in fields.get("controlPoints", []) if each.get("positionStatus", "defined") == "defined"]
    points = np.array([each["position"] for each in placed], float).reshape(len(placed), 3)
    if not np.isfinite(points).all():
        raise ValueError("a position is not a number")
    units = fields.get("coordinateUnits", "mm")
    scale = _TO_MM[units if isinstance(units, str) else units[0]]
    return Markup(fields["type"], points * scale * _TO_LPS[fields.get("coordinateSystem", "LPS")])
