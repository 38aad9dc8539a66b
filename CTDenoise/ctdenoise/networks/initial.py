"""First weights with which a network starts by changing nothing.

From the papers' random weights, a network spends thousands of steps relearning the image before it removes any noise.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import nn

_QUIET = 0.01


@torch.no_grad()
def keep_variance(modules: Iterable[nn.Module]) -> None:
    for layer in modules:
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            nn.init.kaiming_normal_(layer.weight, mode="fan_out" if layer.transposed else "fan_in")
            if layer.bias is not None:
                layer.bias.zero_()


@torch.no_grad()
def see_only_detail(layer: nn.Module) -> None:
    """Filters that sum to zero respond to noise and edges, and not to the far larger HU of the tissue."""
    weight = layer.get_parameter("weight")
    if weight.shape[-1] > 1:
        weight.sub_(weight.mean((2, 3), keepdim=True))


@torch.no_grad()
def quieten(layer: nn.Module, factor: float = _QUIET) -> None:
    """Not quite zero, or no gradient would reach the layers before."""
    layer.get_parameter("weight").mul_(factor)


def start_as_residual(network: nn.Module, *, first: nn.Module, last: nn.Module) -> None:
    keep_variance(network.modules())
    see_only_detail(first)
    quieten(last)


@torch.no_grad()
def start_as_identity(path: Sequence[nn.Module], *, slope: float = 0.0) -> None:
    """Carry the image's two signs in two channels, along convolutions with rectifiers of this slope between them."""
    keep_variance(path)
    see_only_detail(path[0])
    quieten(path[-1])
    first, *others = (layer.get_parameter("weight") for layer in path)
    signs, middle = torch.tensor([1.0, -1.0]), first.shape[-1] // 2
    first[:2] = 0
    first[:2, 0, middle, middle] = signs
    for weight in others:
        middle, carried = weight.shape[-1] // 2, min(len(weight), 2)
        weight[:, :2] = 0
        if carried == 2:
            weight[:2] *= _QUIET**2
        weight[:carried, :2, middle, middle] = torch.outer(signs, signs)[:carried] / (1 + slope)
