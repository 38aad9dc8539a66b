from contextlib import nullcontext
from copy import deepcopy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from ctdenoise.networks import ARCHITECTURES, fast_layers, winograd
from ctdenoise.networks.fast_layers import FastLayers, fold_batch_norms
from Testing.benchmarks.speed.plain import untrained_model


@given(
    taps=st.sampled_from([3, 5]),
    dilation=st.integers(1, 2),
    border=st.integers(0, 4),
    shape=st.tuples(st.integers(1, 3), st.integers(9, 40), st.integers(9, 20)),
    chunk=st.sampled_from([1, 200, 2**18]),
)
def test_winograd_equals_a_convolution_and_has_its_gradients(taps, dilation, border, shape, chunk):
    torch.manual_seed(0)
    padding = dilation * min(border, taps - 1)
    inputs = [torch.randn(each, requires_grad=True) for each in ((shape[0], 3, *shape[1:]), (4, 3, taps, taps), (4,))]
    expected = functional.conv2d(*inputs, 1, padding, dilation)
    slope = torch.randn_like(expected)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(winograd, "_CHUNK_VALUES", chunk)
        result = winograd.convolve(*inputs, (padding, padding), dilation)
        ours, theirs = ([each, *torch.autograd.grad(each, inputs, slope)] for each in (result, expected))
    for first, second in zip(ours, theirs, strict=True):
        assert (first - second).abs().max() < 1e-4 * second.abs().max()


@pytest.mark.parametrize("name", ARCHITECTURES)
@torch.no_grad()
def test_every_architecture_gives_its_plain_result_within_half_a_hounsfield_unit(name, monkeypatch):
    monkeypatch.setattr(fast_layers, "_FEWEST_PIXELS", 0)
    network, image = untrained_model(name).network.train(), torch.rand(1, 1, 48, 40)
    torch.optim.swa_utils.update_bn([image], network)
    fast = deepcopy(network.eval())
    fold_batch_norms(fast)
    with FastLayers():
        result = fast.to(memory_format=torch.channels_last)(image)
    assert 1000 * (result - network(image)).abs().max() < 0.5
    assert (result - image).abs().max() > 1e-3


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_architecture_gets_its_plain_gradients(name, monkeypatch):
    monkeypatch.setattr(fast_layers, "_FEWEST_PIXELS", 0)
    network, images, slopes = untrained_model(name).network.train(), torch.rand(2, 1, 32, 24), []
    for context in (nullcontext(), FastLayers()):
        with context:
            loss = (network.estimates(images)[-1] - images.flip(3)).square().mean()
        gradients = torch.autograd.grad(loss, list(network.parameters()), allow_unused=True, materialize_grads=True)
        slopes.append(torch.cat([each.flatten() for each in gradients]))
    assert (slopes[0] - slopes[1]).norm() < 0.02 * slopes[0].norm()
