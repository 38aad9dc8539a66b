"""Rows of small charts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Curves = Mapping[str, tuple[ArrayLike, ArrayLike]]


def line_charts(panels: Mapping[str, Curves], *, x_label: str, y_label: str, marker: str = "") -> Any:
    """A panel for each title, with one legend for all. Labels that are not numbers are spaced evenly."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # A dollar sign in a user's label must not start a formula.
    with rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(max(3 * len(panels), 4.5) + 2, 3.2), layout="constrained")
        names: Sequence[str] = list(dict.fromkeys(name for curves in panels.values() for name in curves))
        lines = {}
        for axes, (title, curves) in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
        ):
            for name, (x, y) in curves.items():
                (lines[name],) = axes.plot(x, np.asarray(y, float), marker=marker, color=f"C{names.index(name)}")
            axes.set(title=title, xlabel=x_label)
            axes.grid(alpha=0.3)
        figure.supylabel(y_label, fontsize="medium")
        figure.legend(lines.values(), lines.keys(), loc="outside right upper")
    return figure
