"""Streaming slices through a model."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.inference.devices import is_out_of_memory
from ctdenoise.models.model import Model
from ctdenoise.networks.strips import WHOLE_SLICE_PIXELS, in_strips
from ctdenoise.padding import fill_padding, find_padding

_GPU_BATCH = 16


class Denoiser:
    """A model made ready on a device. Each slice's result depends on that slice alone."""

    def __init__(self, model: Model, device: torch.device) -> None:
        network = deepcopy(model.network).eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.model = replace(model, network=network)
        self.device = device
        self.batch_size = 1 if device.type == "cpu" else _GPU_BATCH

    def stream(self, images: Iterable[NDArray], source: str | None = None) -> Iterator[NDArray[np.float32]]:
        """Denoise equally sized slices in HU at full strength, holding only a few at a time."""
        remaining = iter(images)
        batches = iter(lambda: list(islice(remaining, self.batch_size)), [])
        for batch in batches:
            yield from self._denoise(batch, source)

    def _denoise(self, images: list[NDArray], source: str | None) -> NDArray[np.float32]:
        network = self.model.network
        paddings = [find_padding(image) for image in images]
        filled = np.stack([fill_padding(image, padding) for image, padding in zip(images, paddings, strict=True)])
        margin, (height, width) = network.margin, filled.shape[1:]
        sizes = (max(side + 2 * margin, network.smallest) for side in (height, width))
        border = [
            (margin, size + -size % network.size_multiple - side - margin)
            for size, side in zip(sizes, (height, width), strict=True)
        ]
        result = self._forward(np.pad(filled, [(0, 0), *border], mode="reflect"), source)
        result = result[:, margin : margin + height, margin : margin + width]
        if not np.isfinite(result).all():
            raise InputError(f"The model '{self.model.name}' gives NaN or infinite values on this scan.")
        for denoised, image, padding in zip(result, images, paddings, strict=True):
            np.copyto(denoised, image, where=padding)
        return result

    def _forward(self, images: NDArray[np.float32], source: str | None) -> NDArray[np.float32]:
        try:
            # TF32 keeps ten bits, which is not enough for 1 HU.
            with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                return self._run(torch.from_numpy(images)[:, None].to(self.device), source)[:, 0].cpu().numpy()
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(images) == 1:
                raise MemoryError(
                    f"The {self.device.type} device has no room for one slice. Try --device cpu."
                ) from error
        # Out here the failed attempt's tensors have been released.
        self.batch_size = half = len(images) // 2
        return np.concatenate([self._forward(images[:half], source), self._forward(images[half:], source)])

    def _run(self, images: torch.Tensor, source: str | None) -> torch.Tensor:
        model, inside = self.model, self.model.within_range(images)
        network, reach, noisy = model.branch(source), model.network.reach, model.to_network(inside)
        result = in_strips(network, noisy, reach=reach, pixels=WHOLE_SLICE_PIXELS) if reach else network(noisy)
        return model.to_hounsfield(result) + (images - inside)
