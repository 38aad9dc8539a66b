"""Memory at the first paper's size and for every architecture, and the share of a step that data takes."""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

import ctdenoise
from ctdenoise.datasets.layout import read_index
from ctdenoise.models.info import ModelInfo
from ctdenoise.models.model import Model, save_model
from ctdenoise.networks import ARCHITECTURES, build_network
from ctdenoise.simulation.breathing import Breath, second_breath
from ctdenoise.threads import map_in_threads
from ctdenoise.training.from_datasets import open_datasets, training_data
from ctdenoise.training.processes import Place
from ctdenoise.training.recipe import make_recipe
from ctdenoise.training.trainer import Trainer
from Testing.benchmarks.common import DATA, fastest, print_table, run_command
from Testing.benchmarks.speed.inputs import stretched_chest, with_white_noise

CASES, SLICES = 20, 300
_STEPS = 80


def write_long_pair(folder):
    """A long chest, and a second breath of it."""
    normal = stretched_chest(SLICES)
    for name, scan in (("moved", second_breath(normal, Breath(normal, 0))), ("still", normal)):
        ctdenoise.write(with_white_noise(scan), folder / f"{name}.nrrd")
    ctdenoise.write(normal, folder / "normal.nrrd")


def paper_size(folder):
    """Three cases need registering; the others are aligned, which only saves time."""
    write_long_pair(folder)
    rows = [f"{n},normal.nrrd,{'moved' if n % 8 == 0 else 'still'}.nrrd" for n in range(CASES)]
    (folder / "cohort.csv").write_text("\n".join(["case,normal,low", *rows]))
    cost = run_command("pairs", folder / "cohort.csv", "-o", folder / "dataset")
    patches = sum(record.patches for record in read_index(folder / "dataset")["cases"])
    yield f"`pairs`: {CASES} cases of {SLICES} slices, {patches:,} patches", *cost
    for name, steps in (("ld-cnn", 300), ("swift", 300)):
        yield (
            f"`train --arch {name} --steps {steps}` on them",
            *run_command("train", folder / "dataset", "-o", folder / name, "--arch", name, "--steps", steps),
        )


def copied_cases(folder):
    """As large on disk as the dataset above, and quicker to make."""
    write_long_pair(folder)
    (folder / "one.csv").write_text("case,normal,low\n0,normal.nrrd,still.nrrd")
    ctdenoise.pairs(folder / "one.csv", folder / "one")
    (case,) = open_datasets([folder / "one"])
    return [replace(case, folder=shutil.copytree(case.folder, folder / f"copy{n}")) for n in range(CASES)]


def data_share(name, cases):
    recipe = make_recipe(name)
    trainer = Trainer(recipe, training_data(cases, recipe), Place(torch.device("cpu")))

    def run(batches):
        """The mean step in ms, and the share of it spent waiting for data."""
        started = time.perf_counter()
        busy = sum(fastest(partial(trainer.step, 0, each), repeats=1) for each in batches)
        whole = time.perf_counter() - started
        return 1000 * whole / _STEPS, f"{1 - busy / whole:.1%}"

    ready = [trainer.batches(0)] * _STEPS
    run(ready)
    return f"`{name}`", *run(map_in_threads(trainer.batches, range(1, _STEPS + 1))), run(ready)[0]


def inference(name, folder):
    network, cells = build_network(name), []
    save_model(Model(network, ModelInfo(name, network.options, sources=["a", "b", "c"])), folder / "model.safetensors")
    scan = ctdenoise.read(DATA / "test/ge/LIDC-0001/0060.dcm")
    for zoom in (1, 2):
        image = ctdenoise.Scan(scan.voxels.repeat(zoom, 1).repeat(zoom, 2), scan.geometry)
        path = ctdenoise.write(image, folder / "slice.nrrd", overwrite=True)
        options = ["--model", folder / "model.safetensors", "--source", "a", "--overwrite"]
        cells += run_command("denoise", path, "-o", folder / "out.nrrd", *options)
    return f"`{name}`", *cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["dataset", "loading", "inference"])
    parts = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as scratch:
        if "dataset" in parts:
            print_table(["", "Seconds", "Peak GB"], paper_size(Path(scratch)))
        if "loading" in parts:
            cases = copied_cases(Path(tempfile.mkdtemp(dir=scratch)))
            shares = (data_share(name, cases) for name in ("ld-cnn", "swift"))
            print_table(["With its own recipe", "A step, ms", "Waiting for data", "A step with no loading, ms"], shares)
        if "inference" in parts:
            header = ["One slice, the whole command", "512x512: seconds", "Peak GB", "1024x1024: seconds", "Peak GB"]
            print_table(header, (inference(name, Path(scratch)) for name in ARCHITECTURES))
