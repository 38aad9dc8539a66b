"""A training's history as a Slicer plot and table."""

import numpy as np

from ctdenoise.quality.windows import WINDOWS
from ctdenoise.training.files import Entry
from CTDenoiseSlicer import charts
from CTDenoiseSlicer.volumes import Node

_PLOTTED = (("loss", "Loss"), ("psnr", f"Validation PSNR in {WINDOWS['lung']}, dB"), ("bias_hu", "Validation bias, HU"))


def update_curves(history: list[Entry], choice: int) -> tuple[Node, Node]:
    """The table of the latest validation, and the chart."""
    key, title = _PLOTTED[choice]
    latest = history[-1]["validation"] if history else {}
    curves = [("training", np.array([entry["loss"] for entry in history]))] if key == "loss" else []
    curves += [
        (f"validation, {each}", np.array([entry["validation"][each][key] for entry in history])) for each in latest
    ]
    rows = [
        [source, f"{scores['input_psnr']:.2f}", f"{scores['psnr']:.2f}", f"{scores['bias_hu']:+.1f}"]
        for source, scores in latest.items()
    ]
    table = charts.update_table(
        "Validation", [["Source", f"Input's PSNR in {WINDOWS['lung']}", "Model's", "Bias, HU"], *rows]
    )
    steps = np.array([entry["step"] for entry in history])
    return table, charts.update_chart("Training curves", steps, curves, x_title="Step", y_title=title)
