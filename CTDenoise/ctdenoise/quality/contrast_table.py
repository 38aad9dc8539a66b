"""Contrast results as the rows that the command line, Slicer's table and CSV files all show."""

from collections.abc import Sequence

from ctdenoise.quality.contrast import Contrast

Cell = str | float

SUMMARY = {
    "michelson": ("Michelson contrast, mean of lines", 3),
    "lung_michelson": ("The same lines in nearby lung", 3),
    "hu_difference": ("Max - min HU, mean of lines", 1),
    "region_michelson": ("Contrast of region means", 3),
    "region_hu_difference": ("Nodule - lung HU", 1),
    "contrast_to_noise": ("Contrast-to-noise ratio", 1),
}


def contrast_rows(names: Sequence[str], results: Sequence[Contrast]) -> list[list[Cell]]:
    """A header and then one row a measure, with one column a volume."""
    rows: list[list[Cell]] = [["Measure", *names]]
    for measure, (label, digits) in SUMMARY.items():
        rows.append([label, *(_rounded(getattr(result, measure), digits) for result in results)])
    for number, lines in enumerate(zip(*(result.lines for result in results), strict=True), start=1):
        for measure, label, digits in (("michelson", "Michelson", 3), ("hu_difference", "max - min HU", 1)):
            cells = [
                "leaves the volume" if line.leaves_volume else _rounded(getattr(line, measure), digits)
                for line in lines
            ]
            rows.append([f"Line {number}: {label}", *cells])
    return rows


def _rounded(value: float | None, digits: int) -> Cell:
    return "" if value is None else round(value, digits)
