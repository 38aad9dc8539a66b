"""Train the bundled model: python scripts/train_default.py DATA/train -o DIR. Run it again to resume."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from numpy.typing import NDArray

import ctdenoise
from ctdenoise.cli.reporting import ProgressBars
from ctdenoise.inference.devices import choose_device
from ctdenoise.training.blind_pairs import BlindPairs
from ctdenoise.training.loop import TrainingData, train
from ctdenoise.training.recipe import BUNDLED_RECIPES, read_recipe
from ctdenoise.training.targets import Targets

VALIDATION_PATIENTS = ("LIDC-0002", "A056396", "Lung_Dx-A0002")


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
        training=BlindPairs(Targets(slices_in([folder for folder in folders if folder not in held_out]))),
        validation=BlindPairs(Targets(slices_in(held_out))),
        sources=sorted({folder.parent.name for folder in folders}),
        origin="public chest and abdomen CT, with simulated noise",
    )
    with ProgressBars() as progress:
        print(train(read_recipe(arguments.recipe), data, arguments.output, device=choose_device(), progress=progress))


if __name__ == "__main__":
    main()
