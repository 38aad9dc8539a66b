import numpy as np
import pytest
import torch

from ctdenoise.inference import denoiser
from ctdenoise.models.info import ModelInfo
from ctdenoise.models.model import Model
from ctdenoise.networks import ARCHITECTURES, build_network, has_source_branches, map_nn, strips
from ctdenoise.networks.critics import build_critic
from ctdenoise.networks.mdftn import _Sekg
from ctdenoise.networks.multi_scale import MultiScale
from ctdenoise.training.recipe import make_recipe
from Testing.benchmarks.speed.plain import published_multi_scale, published_sekg

PUBLISHED = {
    "ld-cnn": 24_513,
    "dncnn": 556_096,
    "red-cnn": 1_848_865,
    "cnn-vgg": 55_872,
    "wgan-vgg": 55_872,
    "wgan-ram": 215_767,
    "map-nn": 62_016,
    "minf-mcnn": 4_407_100,
    "mdftn": 12_686_574,
    "red-cnn-dftm": 6_534_727,
    "swift": 306_432,
}


def count(network):
    return sum(each.numel() for each in network.parameters())


def small(name):
    torch.manual_seed(0)
    options = {} if name == "swift" else {"width": 8}
    return build_network(name, **options, **({"sources": 2} if has_source_branches(name) else {}))


def shaken(network, by=0.02):
    """Away from the first weights, with which most layers hardly act."""
    with torch.no_grad():
        for weight in network.parameters():
            weight += by * torch.randn_like(weight)
    return network


def denoise(network, name, images, batch=1):
    info = ModelInfo(name, network.options, make_recipe(name).scaling, ["a", "b"])
    runner = denoiser.Denoiser(Model(network, info), torch.device("cpu"))
    runner.batch_size = batch
    return np.array(list(runner.stream(images, "a")))


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_size_is_the_published_one(name):
    with torch.device("meta"):
        assert count(build_network(name, **({"sources": 3} if has_source_branches(name) else {}))) == PUBLISHED[name]


def test_the_critic_and_the_ablations_have_their_sizes():
    with torch.device("meta"):
        assert count(build_critic("wgan-vgg", patch=64)) == 17_923_521
        full, no_ftm, no_sekg = (count(build_network("mdftn", **each)) for each in ({}, {"ftms": 0}, {"sekg": False}))
    assert (full - no_ftm, full - no_sekg) == (4 * 1_312_001, 38_084 + 149_892)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_parameter_gets_a_gradient(name):
    network = small(name)
    noisy = 0.3 + 0.05 * torch.randn(2, network.options.get("sources", 1), 32, 32)
    for _ in range(2):  # swift's last layer starts at zero.
        network.zero_grad()
        sum((each - 0.3).square().mean() for each in network.estimates(noisy)).backward()
        torch.optim.SGD(network.parameters(), 1e-3).step()
    assert [key for key, each in network.named_parameters() if each.grad is None or not each.grad.any()] == []


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_an_untrained_network_changes_little_at_any_size_and_keeps_metal(name):
    for shape in ((3, 5), (37, 50)):
        image = np.random.default_rng(0).normal(-300, 40, shape)
        image[1, 1:3] = 9000, -1400
        assert np.abs(denoise(small(name), name, [image]) - image).max() < 60


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_the_result_depends_on_neither_strips_nor_the_batch(name, monkeypatch):
    network, images = shaken(small(name)), np.random.default_rng(0).normal(-300, 200, (2, 260, 24))
    whole = denoise(network, name, images, batch=2)
    monkeypatch.setattr(denoiser, "WHOLE_SLICE_PIXELS", 1)
    monkeypatch.setattr(map_nn, "_STRIP_PIXELS", 1)
    monkeypatch.setitem(strips.in_strips.__kwdefaults__, "pixels", 600)
    assert np.abs(whole - images).mean() > 1
    assert denoise(network, name, images) == pytest.approx(whole, abs=0.05)


@pytest.mark.parametrize("name", ["mdftn", "red-cnn-dftm"])
def test_one_scan_runs_as_it_was_trained_and_depends_on_no_other(name):
    network, images = shaken(small(name)), torch.rand(2, 2, 24, 24)
    trained = network.all_sources(images, together=1)
    alone = network(images[:, 1:], source=1)
    assert torch.allclose(trained[1, 1], alone[1, 0], atol=1e-5)
    assert not torch.allclose(trained[0, 1], alone[0, 0], atol=1e-5)
    assert torch.allclose(network(images[:, 1:]), (alone + network(images[:, 1:], source=0)) / 2, atol=1e-5)


def test_the_folded_multi_scale_block_equals_its_published_layers():
    block, image = shaken(MultiScale(8), 0.3), torch.randn(2, 1, 12, 12)
    assert torch.allclose(block(image), published_multi_scale(block, image), atol=1e-3)


def test_sekg_equals_its_unfolded_form():
    sekg, features = shaken(_Sekg(4), 0.3), torch.randn(2, 4, 6, 7)
    assert torch.allclose(sekg(features), published_sekg(sekg, features), atol=1e-4)
