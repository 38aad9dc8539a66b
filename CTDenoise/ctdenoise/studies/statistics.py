"""Means with confidence intervals over patients, who alone are independent."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

Row = dict[str, Any]
_DIGITS = {"psnr": 2, "rmse": 1}


class Estimate(NamedTuple):
    mean: float
    margin: float | None
    """Half of the 95 % interval by Student's t; None for one patient."""
    digits: int

    def __str__(self) -> str:
        return f"{self.mean:.{self.digits}f}" + ("" if self.margin is None else f" ± {self.margin:.{self.digits}f}")

    @property
    def verdict(self) -> str:
        """On the claim that the mean is above zero."""
        if self.margin is None or abs(self.mean) <= self.margin:
            return "undecided"
        return "holds" if self.mean > 0 else "does not hold"


def estimate(rows: Iterable[Row], measure: str, *, less: Iterable[Row] | None = None) -> Estimate | None:
    """With `less`, of the difference within each patient."""
    means = _by_patient(rows, measure)
    if less is not None:
        others = _by_patient(less, measure)
        means = {patient: mean - others[patient] for patient, mean in means.items() if patient in others}
    if not (values := list(means.values())):
        return None
    margin = stats.t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / np.sqrt(len(values)) if values[1:] else None
    return Estimate(fmean(values), margin and float(margin), _DIGITS.get(measure.split()[0], 4))


def estimate_text(rows: Iterable[Row], measure: str) -> str:
    return str(estimate(rows, measure) or "")


def claim_row(claim: str, rows: Iterable[Row], measure: str, *, over: Iterable[Row]) -> list[str]:
    difference = estimate(rows, measure, less=over)
    return [claim, str(difference or ""), difference.verdict if difference else "not measured"]


def _by_patient(rows: Iterable[Row], measure: str) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for row in rows:
        if row.get(measure) is not None:
            values.setdefault(row["patient"], []).append(row[measure])
    return {patient: fmean(each) for patient, each in values.items()}
