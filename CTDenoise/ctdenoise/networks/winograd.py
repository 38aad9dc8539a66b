"""Convolution with under half the multiplications, by Winograd's method along the columns (Lavin and Gray 2016).

Along the rows it stays an ordinary convolution, for which torch has kernels that no matrix product matches.
"""

from collections.abc import Iterator
from functools import cache
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.grad import conv2d_weight

# With the point at infinity, ten. More would round too coarsely in float32.
_POINTS = (1, 0, -1, 2, -2, 0.5, -0.5, 4 / 3, -0.75)
_TILE = len(_POINTS) + 1
_CHUNK_VALUES = 2**18
"""For each point and thread, so that each step finds the last one's result in the cache."""


class _Transforms(NamedTuple):
    data: Tensor
    kernel: Tensor
    result: Tensor


def convolve(images: Tensor, weight: Tensor, bias: Tensor | None, padding: tuple[int, int], dilation: int) -> Tensor:
    """As `conv2d` with a stride of 1. The padding must be a multiple of the dilation."""
    result: Tensor = _Convolution.apply(images, weight, bias, padding, dilation)
    return result


def mirrored(weight: Tensor, padding: tuple[int, int], dilation: int) -> tuple[Tensor, tuple[int, int]]:
    """The weight and padding of the convolution that equals a transposed one."""
    down, across = (dilation * (side - 1) - each for side, each in zip(weight.shape[2:], padding, strict=True))
    return weight.transpose(0, 1).flip(2, 3), (down, across)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, images: Tensor, weight: Tensor, bias: Tensor | None, padding: Any, dilation: int) -> Any:
        context.save_for_backward(images, weight)
        context.settings = padding, dilation
        # Detached, it is no view of its buffer, and a ReLU may change it in place.
        return _forward(images, weight, bias, padding, dilation).contiguous(memory_format=torch.channels_last).detach()

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, slope: Tensor) -> Any:
        (images, weight), (padding, dilation), needed = (
            context.saved_tensors,
            context.settings,
            context.needs_input_grad,
        )
        flipped, rest = mirrored(weight, padding, dilation)
        return (
            _forward(slope, flipped, None, rest, dilation) if needed[0] else None,
            _weight_slope(images, weight, slope, padding, dilation) if needed[1] else None,
            slope.sum((0, 2, 3)) if needed[2] else None,
            None,
            None,
        )


def _forward(images: Tensor, weight: Tensor, bias: Tensor | None, padding: tuple[int, int], dilation: int) -> Tensor:
    transforms = _transforms(weight.shape[2])
    step = len(transforms.result)
    kernels = torch.einsum("tr,oirk->toki", transforms.kernel, weight).contiguous().permute(0, 1, 3, 2)[:, :, :, None]
    height, width = (
        side + 2 * each - dilation * (taps - 1)
        for side, each, taps in zip(images.shape[2:], padding, weight.shape[2:], strict=True)
    )
    tiles = ceil(height / dilation / step)
    result = images.new_empty(len(images), tiles, step, dilation, width * len(weight))
    for samples, rows, phase in _chunks(images, tiles, dilation):
        parts = _tiles(images[samples, :, phase::dilation], transforms.data, rows, step, padding[0] // dilation)
        # The first point is 1, whose part reaches every row of a tile unchanged: it carries the bias.
        products = [
            functional.conv2d(part, kernel, None if index else bias, 1, (0, padding[1]), (1, dilation))
            for index, (part, kernel) in enumerate(zip(parts, kernels, strict=True))
        ]
        stacked = torch.stack([each[0].permute(1, 2, 0) for each in products]).flatten(2).transpose(0, 1)
        target = result[samples, rows, :, phase].flatten(0, 1)
        torch.bmm(transforms.result.expand(len(target), -1, -1), stacked, out=target)
    return result.view(len(images), -1, width, len(weight))[:, :height].permute(0, 3, 1, 2)


def _weight_slope(images: Tensor, weight: Tensor, slope: Tensor, padding: tuple[int, int], dilation: int) -> Tensor:
    transforms = _transforms(weight.shape[2])
    step, total = len(transforms.result), weight.new_zeros(_TILE, *weight[:, :, :1].shape)
    for samples, rows, phase in _chunks(images, ceil(slope.shape[2] / dilation / step), dilation):
        parts = _tiles(images[samples, :, phase::dilation], transforms.data, rows, step, padding[0] // dilation)
        slopes = _tiles(slope[samples, :, phase::dilation], transforms.result.T, rows, step, 0)
        for own, part, each in zip(total, parts, slopes, strict=True):
            own += conv2d_weight(part, own.shape, each, 1, (0, padding[1]), (1, dilation))
    return torch.einsum("tr,toik->oirk", transforms.kernel, total[:, :, :, 0]).contiguous(
        memory_format=torch.channels_last
    )


def _chunks(images: Tensor, tiles: int, dilation: int) -> Iterator[tuple[slice, slice, int]]:
    """Samples, rows of tiles, and the phase: a dilated convolution is a plain one on every n-th row."""
    rows = max(_CHUNK_VALUES * torch.get_num_threads() // (images.shape[1] * images.shape[3]), 1)
    samples = max(rows // tiles, 1)
    for first in range(0, len(images), samples):
        for top in range(0, tiles, rows):
            for phase in range(dilation):
                yield slice(first, first + samples), slice(top, min(top + rows, tiles)), phase


def _tiles(images: Tensor, transform: Tensor, rows: slice, step: int, padding: int) -> Tensor:
    """These rows of tiles, transformed: for each point, a channels-last image with a row for each tile."""
    (_, channels, height, width), size = images.shape, transform.shape[1]
    top, bottom = rows.start * step - padding, (rows.stop - 1) * step + size - padding
    band = images[:, :, max(top, 0) : bottom].permute(0, 2, 3, 1).flatten(2)
    if top < 0 or bottom > height:
        band = functional.pad(band, (0, 0, max(-top, 0), bottom - max(top, 0) - band.shape[1]))
    tiles = band.unfold(1, size, step).transpose(2, 3).flatten(0, 1)
    parts = images.new_empty(_TILE, len(tiles), width * channels)
    torch.bmm(transform.expand(len(tiles), -1, -1), tiles, out=parts.transpose(0, 1))
    return parts.view(_TILE, 1, -1, width, channels).permute(0, 1, 4, 2, 3)


@cache
def _transforms(taps: int) -> _Transforms:
    """Toom-Cook: evaluate both polynomials at the points, multiply, and interpolate; all transposed."""

    def values_at_points(terms: int) -> np.ndarray:
        return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])

    matrices = np.linalg.inv(values_at_points(_TILE)).T, values_at_points(taps), values_at_points(_TILE - taps + 1).T
    with torch.inference_mode(False):
        return _Transforms(*(torch.tensor(each, dtype=torch.float32).contiguous() for each in matrices))
