import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ctdenoise
from ctdenoise import InputError
from ctdenoise.networks import ARCHITECTURES
from ctdenoise.training import files, loop
from ctdenoise.training.optimizers import learning_rate
from ctdenoise.training.perceptual import Perceptual
from ctdenoise.training.recipe import make_recipe
from Testing.support.cohorts import write_aligned_cohort
from Testing.support.dicom import write_series

TINY = {"steps": 12, "batch": 4, "patch": 32, "critic_width": 4, "critic_steps": 1, "network": {"width": 8}}


def weights(folder):
    return torch.load(folder / files.CHECKPOINT)["trainer"]["network"]


def config(path, **settings):
    path.write_text("\n".join(f"{key} = {json.dumps(value).replace(':', ' =')}" for key, value in settings.items()))
    return path


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_architecture_learns_and_its_file_denoises(name, dataset, chest, clean_chest, tmp_path, request):
    recipe = TINY | {"architecture": name, "steps": 40, "learning_rate": 2e-3, "schedule": "trapezoid", "vgg_block": 1}
    recipe["network"] = {"swift": {}, "dncnn": {"width": 8, "depth": 4}}.get(name, recipe["network"])
    vgg = request.getfixturevalue("vgg") if "vgg" in name else None
    result = ctdenoise.train(dataset, tmp_path, vgg=vgg, **recipe)
    model = ctdenoise.load_model(result["model"])
    before, after = (
        ctdenoise.evaluate(each, clean_chest)["psnr"] for each in (chest, ctdenoise.denoise(chest, model=model))
    )
    assert after > before + 0.05
    assert (model.info.sources, list(result["validation"])) == (["ge", "siemens"], ["ge", "siemens"])
    assert model.info.recipe.get("vgg", "VGG-16 to block 1, from timm/vgg16.tv_in1k").startswith(
        "VGG-16 to block 1, from timm/"
    )
    assert dataset.parent.name.encode() not in (tmp_path / files.MODEL).read_bytes()


def test_a_killed_adversarial_training_resumes_exactly(dataset, tmp_path, monkeypatch):
    def die(stage, done, total):
        if done == 14:
            raise KeyboardInterrupt

    recipe = TINY | {"architecture": "wgan-ram", "steps": 22}
    ctdenoise.train(dataset, tmp_path / "straight", **recipe)
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        ctdenoise.train(dataset, tmp_path / "killed", progress=die, **recipe)
    with pytest.raises(InputError, match="--resume"):
        ctdenoise.train(dataset, tmp_path / "killed", **recipe)
    with pytest.raises(InputError, match="batch = 4"):
        ctdenoise.train(dataset, tmp_path / "killed", resume=True, batch=8)
    ctdenoise.train(dataset, tmp_path / "killed", resume=True)
    for name in (files.MODEL, files.HISTORY):
        assert (tmp_path / "killed" / name).read_bytes() == (tmp_path / "straight" / name).read_bytes()
    events = EventAccumulator(str(tmp_path / "killed" / files.TENSORBOARD)).Reload()
    assert [each.step for each in events.Tensors("psnr/ge")] == [10, 20, 22]
    assert (tmp_path / "killed" / files.CURVES).stat().st_size > 10_000


def test_two_processes_learn_what_one_does(dataset, tmp_path, name="map-nn"):
    ctdenoise.train(dataset, tmp_path / "one", architecture=name, **TINY)
    command = ["--standalone", "--nproc-per-node", "2", "-m", "ctdenoise", "train", dataset, "-o", tmp_path / "two"]
    command += ["--arch", name, "--config", config(tmp_path / "tiny.toml", **TINY), "--device", "cpu", "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", "--local-addr", "127.0.0.1", *command],
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout)["steps"] == 12, done.stderr
    for key, weight in weights(tmp_path / "one").items():
        assert torch.allclose(weight, weights(tmp_path / "two")[key], atol=2e-5), key


def test_fine_tuning_starts_from_the_model_and_one_patient_trains_without_validation(cli, tmp_path):
    ctdenoise.pairs(write_aligned_cohort(tmp_path, ["philips"]), tmp_path / "set")
    result = cli(
        "train", tmp_path / "set", "-o", tmp_path / "run", "--from", "default", "--steps", 1, "--patch", 32
    ).result
    assert "without validation" in result["notes"][0]
    start, tuned = (ctdenoise.load_model(each) for each in ("default", result["model"]))
    assert tuned.info.recipe["from"] == start.sha256
    assert 0 < (start.network.head.weight - tuned.network.head.weight).abs().max() < 0.01
    assert (
        "not a red-cnn"
        in cli("train", tmp_path / "set", "-o", tmp_path / "b", "--from", "default", "--arch", "red-cnn").err
    )


def test_the_source_comes_from_the_option_then_the_manufacturer_and_else_is_the_mean(cli, dataset, chest, tmp_path):
    model = ctdenoise.train(dataset, tmp_path / "run", architecture="mdftn", learning_rate=3e-3, **TINY)["model"]
    ge, siemens = (ctdenoise.denoise(chest, model=model, source=name).voxels for name in ("GE", "siemens"))
    assert np.abs(ge - siemens).mean() > 1
    for maker, expected, notes in (
        ("GE MEDICAL SYSTEMS", ge, 0),
        ("Siemens Healthineers", siemens, 0),
        ("Acme", ge / 2 + siemens / 2, 1),
    ):
        write_series(tmp_path / maker, chest.voxels, Manufacturer=maker)
        run = cli("denoise", tmp_path / maker, "-o", tmp_path / f"{maker}.nrrd", "--model", model)
        assert np.abs(ctdenoise.read(tmp_path / f"{maker}.nrrd").voxels - expected).max() <= 1
        assert sum("averaged" in note for note in run.result["notes"]) == notes


def test_mixed_precision_trains_and_a_divergence_stops_with_the_cause(cli, dataset, tmp_path):
    result = ctdenoise.train(
        dataset, tmp_path / "mixed", architecture="red-cnn", precision="mixed", learning_rate=2e-3, **TINY
    )
    assert result["validation"]["ge"]["psnr"] > result["validation"]["ge"]["input_psnr"]
    run = cli("train", dataset, "-o", tmp_path / "run", "--arch", "ld-cnn", "--batch", 2, "--learning-rate", 1e30)
    assert (run.code, "NaN" in run.err, (tmp_path / "run" / files.MODEL).exists()) == (1, True, False)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"learning_rat": 1}, "Did you mean 'learning_rate'"),
        ({"steps": "ten"}, "steps is 'ten'"),
        ({"batch": 0}, "above 0"),
        ({"loss": {"l3": 1}}, "weights for mse"),
        ({"network": {"depth": 3}, "patch": 32}, "do not suit"),
        ({"patch": 44}, "multiple of 8"),
        ({"patch": 160}, "no accepted area"),
        ({"architecture": "unet"}, "Unknown architecture"),
    ],
)
def test_a_bad_recipe_is_refused_with_the_cause(cli, dataset, tmp_path, settings, cause):
    run = cli("train", dataset, "-o", tmp_path / "run", "--config", config(tmp_path / "recipe.toml", **settings))
    assert (run.code, cause in run.err, (tmp_path / "run").exists()) == (2, True, False)


def test_mdftns_recipe_is_the_papers():
    recipe = make_recipe("mdftn")
    assert (recipe.patch, recipe.batch, recipe.loss) == (80, 16, {"l1": 1, "ssim": 0.001})
    assert [learning_rate(recipe, 800 * epoch) for epoch in (0, 19, 20, 99)] == [1e-4, 1e-4, 5e-5, 1e-4 / 16]


def test_vgg19_is_read_from_a_file_and_other_weights_are_refused(tmp_path):
    convolutions = (0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28, 30, 32, 34)
    widths, state = (3, 64, 64, 128, 128, *[256] * 4, *[512] * 8), {}
    for index, before, after in zip(convolutions, widths, widths[1:], strict=False):
        state |= {
            f"features.{index}.weight": torch.zeros(after, before, 3, 3),
            f"features.{index}.bias": torch.zeros(after),
        }
    torch.save(state, tmp_path / "vgg19.pth")
    perceptual = Perceptual(str(tmp_path / "vgg19.pth"), block=5)
    assert (len(perceptual.features), perceptual.description[:30]) == (36, "VGG-19 to block 5, from a file")
    safetensors.torch.save_file({"features.0.weight": torch.ones(1)}, tmp_path / "other.safetensors")
    for name, cause in (("other.safetensors", "not VGG"), ("absent.pth", "neither a file")):
        with pytest.raises(InputError, match=cause):
            Perceptual(str(tmp_path / name), block=5)
