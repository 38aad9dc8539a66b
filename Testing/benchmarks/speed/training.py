"""A training step with its data, beside a plain PyTorch loop that has its batch ready."""

import itertools
import os

import torch

import ctdenoise
from ctdenoise.threads import map_in_threads
from ctdenoise.training.from_datasets import open_datasets, training_data
from ctdenoise.training.losses import PIXEL_TERMS
from ctdenoise.training.processes import Place
from ctdenoise.training.recipe import make_recipe
from ctdenoise.training.trainer import Trainer
from Testing.benchmarks.common import fastest, in_own_process, print_table
from Testing.benchmarks.speed.inputs import SMALL, with_white_noise
from Testing.benchmarks.speed.plain import plain_network, untrained_model

BATCHES = {"red-cnn": (8, 73), "mdftn": (4, 16)}


def plain_seconds(name, batch):
    os.environ["THP_MEM_ALLOC_ENABLE"] = "0"
    recipe, network = make_recipe(name), plain_network(untrained_model(name)).train()
    optimizer = torch.optim.Adam(network.parameters(), recipe.learning_rate)
    noisy, clean = torch.rand(2, batch, 1, recipe.patch, recipe.patch)

    def step():
        optimizer.zero_grad()
        result = network(noisy)
        sum(weight * PIXEL_TERMS[term](result, clean, noisy) for term, weight in recipe.loss.items()).backward()
        optimizer.step()

    return fastest(step, seconds=12)


def our_seconds(name, batch, dataset):
    recipe = make_recipe(name, batch=batch)
    trainer = Trainer(recipe, training_data(open_datasets([dataset]), recipe), Place(torch.device("cpu")))
    batches = map_in_threads(trainer.batches, itertools.count())
    return fastest(lambda: trainer.step(0, next(batches)), seconds=12)


def report(folder):
    ctdenoise.write(normal := ctdenoise.read(SMALL), folder / "normal.nrrd")
    ctdenoise.write(with_white_noise(normal), folder / "low.nrrd")
    (folder / "cohort.csv").write_text("case,normal,low\none,normal.nrrd,low.nrrd")
    ctdenoise.pairs(folder / "cohort.csv", dataset := folder / "dataset")

    def row(name, batch):
        (peer, _), ours = in_own_process(plain_seconds, name, batch), in_own_process(our_seconds, name, batch, dataset)
        return f"`{name}`", batch, *ours, f"{peer / ours[0]:.1f}"

    rows = (row(name, batch) for name, batches in BATCHES.items() for batch in batches)
    print_table(["A step", "Batch", "Seconds", "Peak GB", "Times plain"], rows)
