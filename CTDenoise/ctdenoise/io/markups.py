"""Slicer's .mrk.json files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.geometry import Geometry
from ctdenoise.output import staged_file

_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/"
    "Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.3.json#"
)
_TO_LPS = {"LPS": (1, 1, 1), "RAS": (-1, -1, 1)}
_TO_MM = {"mm": 1, "um": 0.001}


class Markup(NamedTuple):
    kind: str
    """Slicer's name for it, such as `Line` or `Fiducial`."""
    points: NDArray[np.float64]
    """Those that were placed, in LPS mm."""
    box: Geometry | None = None
    """For an ROI: the grid in which it spans -0.5 to 0.5."""


def read_markups(path: Path) -> list[Markup]:
    try:
        return [_markup(each) for each in json.loads(path.read_bytes())["markups"]]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"{path} is not a Slicer markups file ({type(error).__name__}: {error}).") from error


def read_boxes(path: Path) -> list[Geometry]:
    if not (boxes := [markup.box for markup in read_markups(path) if markup.box]):
        raise InputError(f"{path} holds no ROI. Mark what to exclude with Slicer's ROI markup.")
    return boxes


def _markup(fields: dict[str, Any]) -> Markup:
    placed = [each for each in fields.get("controlPoints", []) if each.get("positionStatus", "defined") == "defined"]
    points = np.array([each["position"] for each in placed], float).reshape(len(placed), 3)
    if not np.isfinite(points).all():
        raise ValueError("a position is not a number")
    units = fields.get("coordinateUnits", "mm")
    scale = _TO_MM[units if isinstance(units, str) else units[0]]
    to_lps = np.multiply(_TO_LPS[fields.get("coordinateSystem", "LPS")], scale)
    if fields["type"] != "ROI":
        return Markup(fields["type"], points * to_lps)
    axes = np.reshape(fields.get("orientation", np.eye(3)), (3, 3)) * to_lps[:, None]
    box = Geometry.from_parts(
        spacing=np.maximum(fields["size"], 1e-6), origin=fields["center"] * to_lps, direction=axes
    )
    return Markup("ROI", points * to_lps, box)


def write_boxes(boxes: Sequence[Geometry], path: Path) -> None:
    rois = [
        {
            "type": "ROI",
            "coordinateSystem": "LPS",
            "center": box.origin.tolist(),
            "orientation": box.direction.ravel().tolist(),
            "size": box.spacing.tolist(),
        }
        for box in boxes
    ]
    _write(rois, path)


def write_points(points: NDArray, path: Path) -> None:
    placed = [{"label": str(number), "position": point} for number, point in enumerate(points.tolist(), start=1)]
    _write([{"type": "Fiducial", "coordinateSystem": "LPS", "controlPoints": placed}], path)


def _write(markups: list[dict[str, Any]], path: Path) -> None:
    with staged_file(path) as staged:
        staged.write_text(json.dumps({"@schema": _SCHEMA, "markups": markups}, indent=1))
