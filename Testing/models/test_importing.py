"""Checkpoints laid out as the two projects save them, each against a plain forward pass."""

import os
from argparse import Namespace

import numpy as np
import pytest
import torch
from torch import nn

import ctdenoise
from Testing.benchmarks.speed.plain import PlainRedCnn

MEAN, SD = 481.45419786099086, 502.18507379395044


def stack(name, *layers):
    parts = [
        part for size, before, after in layers for part in (nn.Conv2d(before, after, size, padding="same"), nn.ReLU())
    ]
    return nn.ModuleDict({name: nn.Sequential(*parts[:-1])})


def plain(network, hounsfield, *, mean, sd, relu=False):
    result = network((torch.tensor(hounsfield, dtype=torch.float32)[:, None] + 1024 - mean) / sd)
    return ((result.relu() if relu else result) * sd + mean - 1024)[:, 0].detach().numpy()


def imported(cli, content, folder, scan, *options):
    torch.save(content, folder / "theirs.pt")
    assert cli("models", "import", folder / "theirs.pt", "-o", folder / "ours.safetensors", *options).code == 0
    return ctdenoise.denoise(scan, model=folder / "ours.safetensors").voxels


@pytest.fixture
def crop(chest):
    voxels = chest.voxels[:1, 30:90, 20:90].astype(np.float32)
    voxels[0, 30, 30] = 3000
    return ctdenoise.Scan(voxels, chest.geometry)


@pytest.mark.parametrize("name", ["cnn10", "redcnn", "wganvgg"])
def test_ldct_benchmark(name, cli, crop, tmp_path):
    network = {
        "cnn10": lambda: stack("layers", (9, 1, 64), (3, 64, 32), (5, 32, 1)),
        "redcnn": PlainRedCnn,
        "wganvgg": lambda: stack("net", (3, 1, 32), *[(3, 32, 32)] * 6, (3, 32, 1)),
    }[name]()
    content = {"model_state_dict": network.state_dict(), "iteration": 7, "args": Namespace(datafolder="/data/someone")}
    forward = network if name == "redcnn" else next(network.children())
    assert imported(cli, content, tmp_path, crop) == pytest.approx(
        plain(forward, crop.voxels, mean=MEAN, sd=SD), abs=0.05
    )
    assert b"someone" not in (tmp_path / "ours.safetensors").read_bytes()


def test_ssinyu_from_several_gpus(cli, crop, tmp_path):
    network = PlainRedCnn()
    content = {f"module.{name}": weight for name, weight in network.state_dict().items()}
    expected = plain(network, crop.voxels, mean=0, sd=4096, relu=True)
    assert imported(cli, content, tmp_path, crop, "--format", "ssinyu") == pytest.approx(expected, abs=0.05)
    assert "--format" in cli("models", "import", tmp_path / "theirs.pt", "-o", tmp_path / "unknown.safetensors").err


def test_a_checkpoint_that_holds_code_is_refused_and_never_run(cli, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for content, cause in (
        ({"model_state_dict": Trap()}, "run code"),
        ({"model_state_dict": {"a": torch.ones(1)}}, "is none of"),
    ):
        torch.save(content, tmp_path / "theirs.pt")
        run = cli("models", "import", tmp_path / "theirs.pt", "-o", tmp_path / "ours.safetensors")
        assert (run.code, cause in run.err) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["theirs.pt"]
