"""Scores as rows of text, for the command line and for Slicer."""

from collections.abc import Sequence
from typing import Any

SCORE_COLUMNS = {"psnr": ("PSNR, dB", 2), "ssim": ("SSIM", 4), "rmse": ("RMSE, HU", 2), "s3": ("S3", 4)}


def score_rows(results: Sequence[dict[str, Any]], *labels: str) -> list[list[str]]:
    """The header, and a row for each result that starts with its values for these keys."""
    header = [*labels, *(title for title, _ in SCORE_COLUMNS.values())]
    return [header, *([*(each[key] for key in labels), *(_cell(each, n) for n in SCORE_COLUMNS)] for each in results)]


def _cell(result: dict[str, Any], name: str) -> str:
    mean, sd, digits = result[name], result[f"{name}_sd"], SCORE_COLUMNS[name][1]
    if mean is None:
        return "identical" if result["rmse"] == 0 else ""
    return f"{mean:.{digits}f}" + (f" +- {sd:.{digits}f}" if sd else "")
