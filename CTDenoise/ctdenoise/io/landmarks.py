"""Lists of points: elastix's point files, and Slicer's markups."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.geometry import Geometry
from ctdenoise.io.markups import read_markups
from ctdenoise.io.tables import read_text


def read_landmarks(path: Path, geometry: Geometry) -> NDArray[np.float64]:
    """Points in LPS mm. `geometry` is their scan's, for an elastix file that holds indices."""
    if path.suffix.lower() == ".json":
        points = np.array([point for markup in read_markups(path) for point in markup.points])
    else:
        points = _read_point_file(path, geometry)
    if not len(points):
        raise InputError(f"{path} holds no point.")
    return points


def _read_point_file(path: Path, geometry: Geometry) -> NDArray[np.float64]:
    lines = [(number, line.strip()) for number, line in enumerate(read_text(path).splitlines(), start=1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith(("#", "//"))]
    kind = lines.pop(0)[1].lower() if lines and lines[0][1].lower() in ("point", "index") else ""
    promised = int(lines.pop(0)[1]) if lines and lines[0][1].isdecimal() else None
    if promised is not None and not kind:
        raise InputError(f"{path} must start with the word 'point' (LPS mm) or 'index' (voxels).")
    points = np.array([_point(line, f"{path}, line {number}") for number, line in lines]).reshape(-1, 3)
    if promised not in (None, len(points)):
        raise InputError(f"{path} promises {promised} points and holds {len(points)}.")
    return geometry.to_points(points) if kind == "index" else points


def _point(line: str, place: str) -> list[float]:
    try:
        point = [float(word) for word in re.split(r"\s*[,;\s]\s*", line)]
    except ValueError:
        point = []
    if len(point) != 3 or not np.isfinite(point).all():
        raise InputError(f"{place}: expected three numbers with decimal points, and found '{line[:60]}'.")
    return point
