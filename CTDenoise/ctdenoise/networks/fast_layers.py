"""Quicker ways to compute the same layers on a processor, for any network."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval
from torch.overrides import TorchFunctionMode

from ctdenoise.networks import winograd

# Below these, the transforms cost more than they save.
_FEWEST_PIXELS = 6000
_FEWEST_CHANNEL_PAIRS = {3: 64 * 64, 5: 32 * 32}
_FEWEST_INPUTS_TO_SPREAD = 16


class FastLayers(TorchFunctionMode):
    """Within this context, float32 convolutions on the processor take the quickest way to their result."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        rewrite = _REWRITES.get(func)
        if rewrite and args[0].is_cpu and args[0].dtype == torch.float32 and args[0].dim() == 4:
            result = rewrite(*args, **kwargs or {})
            if result is not None:
                return result
        return func(*args, **kwargs or {})


def fold_batch_norms(network: nn.Module) -> None:
    """For a network that no longer learns: each batch norm after a convolution becomes part of it."""
    for layers in [each for each in network.modules() if isinstance(each, nn.Sequential)]:
        for index in range(1, len(layers)):
            if isinstance(before := layers[index - 1], nn.Conv2d) and isinstance(norm := layers[index], nn.BatchNorm2d):
                layers[index - 1], layers[index] = fuse_conv_bn_eval(before, norm), nn.Identity()


def _pair(value: Any) -> tuple[int, int]:
    return (value, value) if isinstance(value, int | str) else (value[0], value[-1])  # type: ignore[return-value]


def _convolution(
    images: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor | None:
    (outputs, inputs, taps, _), padding, (step, other_step) = weight.shape, _pair(padding), _pair(dilation)
    if _pair(stride) != (1, 1) or groups != 1 or step != other_step or taps == 1 or isinstance(padding[0], str):
        return None
    if images[:, 0].numel() < _FEWEST_PIXELS or padding[0] % step:
        return None
    if outputs == 1 and inputs >= _FEWEST_INPUTS_TO_SPREAD:
        return _spread_taps(images, weight, bias, padding, step)
    if taps in _FEWEST_CHANNEL_PAIRS and outputs * inputs >= _FEWEST_CHANNEL_PAIRS[taps]:
        return winograd.convolve(images, weight, bias, padding, step)
    return None


def _transposed(
    images: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
) -> Tensor | None:
    if (_pair(stride), _pair(dilation), _pair(padding), groups) != ((1, 1), (1, 1), (0, 0), 1):
        return None
    flipped, border = winograd.mirrored(weight, (0, 0), 1)
    result = _convolution(images, flipped, bias, 1, border)
    return functional.conv2d(images, flipped, bias, 1, border) if result is None else result


def _spread_taps(images: Tensor, weight: Tensor, bias: Tensor | None, padding: tuple[int, int], step: int) -> Tensor:
    """Processors work on 16 channels at once, and one output would waste 15. So each tap gets a channel."""
    taps = weight.shape[2:]
    products = weight[0].flip(1, 2).flatten(1).T @ images.flatten(2)
    border = [step * (side - 1) - each for side, each in zip(taps, padding, strict=True)]
    size = [side + each - rest for side, each, rest in zip(images.shape[2:], padding, border, strict=True)]
    result = functional.fold(products, tuple(size), taps, step, tuple(border))
    return result if bias is None else result + bias


_REWRITES: dict[Any, Callable[..., Tensor | None]] = {
    functional.conv2d: _convolution,
    functional.conv_transpose2d: _transposed,
}
