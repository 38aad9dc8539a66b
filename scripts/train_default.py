"""Train the bundled model: python scripts/train_default.py DATA/train -o DIR. Run it again to resume."""

import argparse
from dataclasses import replace
from pathlib import Path

import ctdenoise
from ctdenoise.cli.reporting import ProgressBars
from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.inference.devices import choose_device
from ctdenoise.models.model import Model, load_model, save_model
from ctdenoise.training.blind_pairs import BlindPairs
from ctdenoise.training.data import TrainingData
from ctdenoise.training.files import HISTORY, MODEL, read_history
from ctdenoise.training.loop import train
from ctdenoise.training.processes import Place
from ctdenoise.training.recipe import BUNDLED_RECIPES, make_recipe, read_settings
from ctdenoise.training.targets import Targets, prepare_anatomy
from ctdenoise.training.trainer import Trainer
from ctdenoise.training.varied_noise import VariedNoise

VALIDATION_PATIENTS = ("LIDC-0002", "A056396", "Lung_Dx-A0002")
# docs/model.md gives the measurements behind these two.
STRENGTH = 0.85
# The network's errors grow with contrast, so what metal has beyond this passes it by.
HU_RANGE = {"low": -3100, "high": 3100}
TESTED_ON = {
    "noise_hu": [3, 110],
    "slice_mm": [1, 8],
    "body_parts": ["chest", "thorax", "lung", "abdomen", "liver"],
}


def pairs_from(folders: list[Path], teacher: Denoiser | None) -> BlindPairs:
    # Folders named slices-* hold single slices of many patients.
    paths = [
        path for each in folders for path in (sorted(each.iterdir()) if each.name.startswith("slices") else [each])
    ]
    scans = (prepare_anatomy(scan.planes(), scan.plane_positions(), teacher) for scan in map(ctdenoise.read, paths))
    return BlindPairs(Targets(list(filter(None, scans))), VariedNoise())


def train_round(folders: list[Path], recipe: Path, output: Path, teacher: Model | None) -> Model:
    """A teacher cleans the targets, whose own noise a network would learn to keep, and is where training starts."""
    held_out = [folder for folder in folders if folder.name.startswith(VALIDATION_PATIENTS)]
    cleaner = Denoiser(teacher, choose_device()) if teacher else None
    data = TrainingData(
        training={"all": pairs_from([folder for folder in folders if folder not in held_out], cleaner)},
        validation={"all": pairs_from(held_out, cleaner)},
        origin="public chest and abdomen CT, with simulated noise",
        tested_on=TESTED_ON,
    )
    trainer = Trainer(make_recipe("swift", **read_settings(recipe)), data, Place(choose_device()), start=teacher)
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
        output = arguments.output / recipe.stem
        is_done = (output / HISTORY).exists() and read_history(output)[-1]["step"] == read_settings(recipe)["steps"]
        model = load_model(output / MODEL) if is_done else train_round(folders, recipe, output, model)
    assert model
    vendors, scaling = sorted({folder.parent.name for folder in folders}), replace(model.info.scaling, **HU_RANGE)
    info = replace(model.info, sources=vendors, default_strength=STRENGTH, scaling=scaling)
    save_model(replace(model, info=info), path := arguments.output / "default.safetensors")
    print(path)


if __name__ == "__main__":
    main()
