"""Train the bundled model: python scripts/train_default.py DATA/train -o DIR. Run it again to resume."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from numpy.typing import NDArray

import ctdenoise
from ctdenoise.cli.reporting import ProgressBars
from ctdenoise.inference.devices import choose_device
from ctdenoise.models.model import Model, load_model
from ctdenoise.training.blind_pairs import BlindPairs
from ctdenoise.training.data import TrainingData
from ctdenoise.training.files import MODEL
from ctdenoise.training.loop import train
from ctdenoise.training.processes import Place
from ctdenoise.training.recipe import BUNDLED_RECIPES, make_recipe, read_settings
from ctdenoise.training.targets import Targets
from ctdenoise.training.trainer import Trainer

VALIDATION_PATIENTS = ("LIDC-0002", "A056396", "Lung_Dx-A0002")
# docs/model.md gives the measurements behind these two.
STRENGTH = 0.85
TESTED_ON = {
    "noise_hu": [3, 110],
    "slice_mm": [1, 8],
    "body_parts": ["chest", "thorax", "lung", "abdomen", "liver"],
}


def slices_in(folders: list[Path], teacher: Model | None) -> Iterator[NDArray]:
    """File by file, since some folders hold single slices of many patients."""
    for folder in folders:
        for path in sorted(folder.iterdir()):
            scan = ctdenoise.read(path)
            yield (ctdenoise.denoise(scan, model=teacher, strength=1) if teacher else scan).voxels[0]


def train_round(folders: list[Path], recipe: Path, output: Path, teacher: Model | None) -> Model:
    """A teacher cleans the targets, whose own noise a network would learn to keep, and is where training starts."""
    held_out = [folder for folder in folders if folder.name.startswith(VALIDATION_PATIENTS)]
    kept = [folder for folder in folders if folder not in held_out]
    data = TrainingData(
        training={"all": BlindPairs(Targets(slices_in(kept, teacher)))},
        validation={"all": BlindPairs(Targets(slices_in(held_out, teacher)))},
        origin="public chest and abdomen CT, with simulated noise",
        tested_on=TESTED_ON,
    )
    trainer = Trainer(make_recipe("swift", **read_settings(recipe)), data, Place(choose_device()), start=teacher)
    vendors = sorted({folder.parent.name for folder in folders})
    trainer.model = replace(trainer.model, info=replace(trainer.model.info, sources=vendors, default_strength=STRENGTH))
    with ProgressBars() as progress:
        train(trainer, output, progress=progress)
    return load_model(output / MODEL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of vendor folders, each with a folder for every patient")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    folders, model = sorted(arguments.data.glob("*/*")), None
    for recipe in sorted(BUNDLED_RECIPES.glob("default-*.toml")):
        model = train_round(folders, recipe, arguments.output / recipe.stem, model)
        print(arguments.output / recipe.stem / MODEL)


if __name__ == "__main__":
    main()
