"""Running layers on a large slice in bounded memory, with the very result of one pass."""

from collections.abc import Callable

import torch
from torch import Tensor

WHOLE_SLICE_PIXELS = 300_000
_FEW_LAYERS_PIXELS = 32_768


def in_strips(layers: Callable[..., Tensor], *images: Tensor, reach: int, pixels: int = _FEW_LAYERS_PIXELS) -> Tensor:
    """`layers` must keep the size, and look no further than `reach` pixels."""
    height, width = images[0].shape[-2:]
    rows = max(pixels // width, 4 * reach, 1)
    if torch.is_grad_enabled() or height <= rows + 2 * reach:
        return layers(*images)
    whole = None
    for top in range(0, height, rows):
        start = max(top - reach, 0)
        result = layers(*(image[..., start : top + rows + reach, :] for image in images))
        if whole is None:
            # In the strips' own layout. Keeping them all to join at the end would take twice the memory.
            whole = torch.empty_like(result[..., :1, :].expand(-1, -1, height, -1), memory_format=_layout(result))
        whole[..., top : top + rows, :] = result[..., top - start : top - start + rows, :]
    assert whole is not None
    return whole


def _layout(images: Tensor) -> torch.memory_format:
    return torch.channels_last if images.stride(1) < images.stride(3) else torch.contiguous_format
