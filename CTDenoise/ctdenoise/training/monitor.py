"""A training's history for the eye: TensorBoard's files and a picture."""

from pathlib import Path

from matplotlib.figure import Figure
from tensorboard.summary import Writer

from ctdenoise.output import staged_file
from ctdenoise.training import files
from ctdenoise.training.files import Entry
from ctdenoise.training.validation import WINDOW

_CURVES = {"psnr": f"Validation PSNR in {WINDOW}, dB\n(dashed: the input's)", "bias_hu": "Validation bias, HU"}


class Monitor:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer: Writer | None = None

    def __call__(self, history: list[Entry]) -> None:
        self._writer = self._writer or Writer(str(self._folder / files.TENSORBOARD))
        latest = history[-1]
        self._writer.add_scalar("training/loss", latest["loss"], latest["step"])
        for source, scores in latest["validation"].items():
            for name, value in scores.items():
                self._writer.add_scalar(f"{name}/{source}", value, latest["step"], description=f"Window {WINDOW}")
        self._writer.flush()
        self._draw(history)

    def close(self) -> None:
        if self._writer:
            self._writer.close()

    def _draw(self, history: list[Entry]) -> None:
        sources, steps = list(history[-1]["validation"]), [entry["step"] for entry in history]
        figure = Figure(figsize=(12 if sources else 4, 3.6), layout="constrained")
        loss, *others = figure.subplots(1, 3 if sources else 1, squeeze=False)[0]
        loss.plot(steps, [entry["loss"] for entry in history], ".-")
        loss.set(title="Training loss", xlabel="Step")
        for axes, (name, title) in zip(others, _CURVES.items(), strict=False):
            lines = [
                axes.plot(steps, [entry["validation"][each][name] for entry in history], ".-")[0] for each in sources
            ]
            for line, source in zip(lines, sources, strict=True):
                start = history[-1]["validation"][source].get(f"input_{name}", 0)
                axes.axhline(start, color=line.get_color(), linestyle="--", linewidth=1)
            axes.set(title=title, xlabel="Step")
            for text in axes.legend(lines, sources).get_texts():
                text.set_parse_math(False)
        with staged_file(self._folder / files.CURVES) as staged:
            figure.savefig(staged)
