"""`swift`, `red-cnn` and `mdftn`, trained for the same time on the bundled model's data, and the bundled model."""

import argparse
import time
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from ctdenoise.inference.devices import choose_device
from ctdenoise.quality.windows import WINDOWS
from ctdenoise.training.data import TrainingData
from ctdenoise.training.processes import Place
from ctdenoise.training.recipe import make_recipe
from ctdenoise.training.trainer import Trainer
from ctdenoise.workflows.denoise import prepare_denoiser
from ctdenoise.workflows.qa.slabs import denoise_slabs
from scripts.train_default import VALIDATION_PATIENTS, pairs_from
from Testing.benchmarks.common import DATA, print_table
from Testing.benchmarks.quality import TEST, psnr, slabs_of

# The published batches and rates would give a few dozen tiny steps in this time.
_SHORT_RUN = {"batch": 4, "patch": 48, "learning_rate": 5e-4, "schedule": "trapezoid", "gradient_clip": 1}
RECIPES = {"swift": {"network": {"neighbours": True}}, "red-cnn": _SHORT_RUN, "mdftn": _SHORT_RUN}
_SCHEDULE_STEPS = 10_000


def trained(name, pairs, seconds):
    """The learning rate follows the clock."""
    recipe = make_recipe(name, **RECIPES[name], steps=_SCHEDULE_STEPS, precision="mixed")
    data = TrainingData({"all": replace(pairs, neighbours=recipe.neighbours)}, {}, origin="")
    trainer, started, steps = Trainer(recipe, data, Place(choose_device())), time.monotonic(), 0
    while (share := (time.monotonic() - started) / seconds) < 1:
        trainer.step(int(share * _SCHEDULE_STEPS), trainer.batches(steps))
        steps += 1
    return trainer.model, steps


def scores(model):
    """For each test scan, the mean over both doses and both kernels."""
    denoise = partial(denoise_slabs, prepare_denoiser(model, "auto"), strength=1)
    for name in TEST:
        results = (denoise(slabs_of(name, 2, *each)[0]) for each in product((0.25, 0.06), ("soft", "sharp")))
        yield np.mean([psnr(each, slabs_of(name, 2)[0][:, 0], WINDOWS["lung"]) for each in results])


def rows(minutes):
    folders = [each for each in sorted(DATA.glob("train/*/*")) if not each.name.startswith(VALIDATION_PATIENTS)]
    pairs = pairs_from(folders, None)
    for name in RECIPES:
        model, steps = trained(name, pairs, 60 * minutes)
        yield f"`{name}`", steps, *scores(model)
    yield "`default`", "", *scores("default")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    print_table([f"PSNR in {WINDOWS['lung']}", "Steps", *TEST], rows(parser.parse_args().minutes))


if __name__ == "__main__":
    main()
