"""The report that a physicist files."""

from collections.abc import Sequence
from typing import Any

from ctdenoise.quality.lesion_response import FAINTEST_NODULE
from ctdenoise.quality.pictures import comparison_rows
from ctdenoise.reports.charts import line_charts
from ctdenoise.reports.document import Report
from ctdenoise.workflows.qa.checks import LOW_CONTRAST_TASK, Checks

_ABOUT = {
    "model": "Model",
    "architecture": "Architecture",
    "weights_sha256": "SHA-256 of the model file",
    "version": "Software version",
    "strength": "Strength",
    "slices": "Slices measured",
    "pixel_mm": "Pixel size, mm",
    "slice_mm": "Slice thickness, mm",
    "kernel": "Kernel",
}
_BIAS = {"tissue": "Tissue", "before_hu": "Mean before, HU", "after_hu": "Mean after, HU", "bias_hu": "Bias, HU"}
_NOISE = {
    "image": "",
    "sd_hu": "SD, HU",
    "mean_frequency": "Mean frequency, 1/mm",
    "peak_frequency": "Peak frequency, 1/mm",
    "regions": "Regions",
}
_TRANSFER = {
    "insert": "Insert",
    "contrast_hu": "Contrast, HU",
    **{f"ttf{level}_{when}": f"TTF{level} {when}, 1/mm" for level in (50, 10) for when in ("before", "after")},
}
_LESIONS = {
    "diameter_mm": "Diameter, mm",
    "contrast_hu": "Contrast, HU",
    "tissue": "In",
    "sites": "Sites",
    "contrast_kept": "Contrast kept",
    "volume_kept": "Volume kept",
    "detectability_before": "d' before",
    "detectability_after": "d' after",
}
_BLOBS = {"area_cm2": "Area, cm²", "before": "Before", "after": "After", "invented": "After, with none there before"}


def qa_report(results: dict[str, Any], checks: Checks) -> Report:
    report = Report("Quality checks of a denoising model")
    report.table("about", [["", ""], *([label, results[key]] for key, label in _ABOUT.items())])
    for note in [*["The scan's noise is wholly or partly simulated."] * results["simulated"], *results["notes"]]:
        report.text(note, warning=True)
    middle = len(checks.images) // 2
    report.sheet(
        comparison_rows(checks.images[middle], checks.denoised[middle]), "What was removed should show no anatomy."
    )

    def section(title: str, method: str, columns: dict[str, str], rows: Sequence[dict[str, Any]]) -> bool:
        report.heading(title)
        report.text(method if rows else "Not measured: the scan has no region that suits.", warning=not rows)
        if rows:
            report.table(title, [list(columns.values()), *([row[key] for key in columns] for row in rows)])
        return bool(rows)

    section("HU bias", "Means over each tissue, without its rim.", _BIAS, results["bias"])
    noise = [{"image": name.capitalize(), **each} for name, each in results["noise"].items()]
    if section(
        "Noise", "In uniform squares, each less its plane. A lower mean frequency looks blotchier.", _NOISE, noise
    ):
        spectra = {row["image"]: row["spectrum"] for row in noise}
        shapes = {
            name: (curve.frequency, curve.value / max(curve.value.max(), 1e-30)) for name, curve in spectra.items()
        }
        figure = line_charts({"HU² mm²": spectra, "Scaled to its peak": shapes}, x_label="1/mm", y_label="Noise power")
        report.chart(figure, "The noise power spectrum, averaged over rings.")
    method = "From the edge of each round rod. An added disc has a sharper edge than the scanner could give."
    if section("Task transfer function", method, _TRANSFER, results["transfer"]):
        panels = {
            f"{row['insert']}, {row['contrast_hu']:+} HU": dict(zip(("Before", "After"), row["curves"], strict=True))
            for row in results["transfer"][:4]
        }
        report.chart(line_charts(panels, x_label="1/mm", y_label="TTF"), "The first inserts' transfer functions.")
    method = (
        "Each lesion, a sphere, is added to the scan at clear sites, and the result less that without it is measured. "
        "Volume follows "
        "from the central section's area above half the true contrast. d' is a matched filter's, between the "
        "sites with "
        "and without the lesion, so anatomy counts as noise."
    )
    section("Inserted lesions", method, _LESIONS, results["lesions"])
    method = (
        f"d' of a disc of {LOW_CONTRAST_TASK}, from its own TTF and the noise power: non-prewhitening, with no eye "
        "filter."
    )
    section(
        "Detectability",
        method,
        {"before": "d' before", "after": "d' after"},
        [results["detectability"]] * bool(results["detectability"]),
    )
    method = (
        f"Spots as strong as a nodule of {FAINTEST_NODULE}, in simulated noise like the scan's with no anatomy at all."
    )
    section("Blobs made from noise", method, _BLOBS, [results["blobs"]] * bool(results["blobs"]))
    return report
