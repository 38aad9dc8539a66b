"""Train the bundled model: python scripts/train_default.py DATA/train -o DIR. Run it again to resume."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from numpy.typing import NDArray

import ctdenoise
from ctdenoise.cli.reporting import ProgressBars
from ctdenoise.inference.devices import choose_device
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


def slices_in(folders: list[Path]) -> Iterator[NDArray]:
    """File by file, since some folders hold single slices of many patients."""
    for folder in folders:
        for path in sorted(folder.iterdir()):
            yield ctdenoise.read(path).voxels[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of vendor folders, each with a folder for every patient")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--recipe", type=Path, default=BUNDLED_RECIPES / "default.toml")
    arguments = parser.parse_args()
    folders = sorted(arguments.data.glob("*/*"))
    held_out = [folder for folder in folders if folder.name.startswith(VALIDATION_PATIENTS)]
    data = TrainingData(
        training={"all": BlindPairs(Targets(slices_in([folder for folder in folders if folder not in held_out])))},
        validation={"all": BlindPairs(Targets(slices_in(held_out)))},
        origin="public chest and abdomen CT, with simulated noise",
        tested_on=TESTED_ON,
    )
    trainer = Trainer(make_recipe("swift", **read_settings(arguments.recipe)), data, Place(choose_device()))
    vendors = sorted({folder.parent.name for folder in folders})
    trainer.model = replace(trainer.model, info=replace(trainer.model.info, sources=vendors, default_strength=STRENGTH))
    with ProgressBars() as progress:
        train(trainer, arguments.output, progress=progress)
    print(arguments.output / MODEL)


if __name__ == "__main__":
    main()
