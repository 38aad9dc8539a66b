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
from ctdenoise.padding import fill_padding, find_padding

_GPU_BATCH = 16


class Denoiser:
    """A model made ready on a device. Each slice's result depends on that slice alone."""

    def __init__(self, model: Model, device: torch.device) -> None:
        network = deepcopy(model.network).eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.model = replace(model, network=network)
        self.device = device
        self.batch_size = 1 if device.type == "cpu" else _GPU_BATCH

    def stream(self, images: Iterable[NDArray]) -> Iterator[NDArray[np.float32]]:
        """Denoise equally sized slices in HU at full strength, holding only a few at a time."""
        remaining = iter(images)
        batches = iter(lambda: list(islice(remaining, self.batch_size)), [])
        for batch in map(self._denoise, batches):
            yield from batch

    def _denoise(self, images: list[NDArray]) -> NDArray[np.float32]:
        network = self.model.network
        paddings = [find_padding(image) for image in images]
        filled = np.stack([fill_padding(image, padding) for image, padding in zip(images, paddings, strict=True)])
        margin, (height, width) = network.margin, filled.shape[1:]
        border = [(margin, margin + -(side + 2 * margin) % network.size_multiple) for side in (height, width)]
        result = self._forward(np.pad(filled, [(0, 0), *border], mode="reflect"))
        result = result[:, margin : margin + height, margin : margin + width]
        if not np.isfinite(result).all():
            raise InputError(f"The model '{self.model.name}' gives NaN or infinite values on this scan.")
        for denoised, image, padding in zip(result, images, paddings, strict=True):
            np.copyto(denoised, image, where=padding)
        return result

    def _forward(self, images: NDArray[np.float32]) -> NDArray[np.float32]:
        try:
            # TF32 keeps ten bits, which is not enough for 1 HU.
            with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                noisy = self.model.to_network(torch.from_numpy(images)[:, None].to(self.device))
                return self.model.to_hounsfield(self.model.network(noisy))[:, 0].cpu().numpy()
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(images) == 1:
                raise MemoryError(
                    f"The {self.device.type} device has no room for one slice. Try --device cpu."
                ) from error
        # Out here the failed attempt's tensors have been released.
        self.batch_size = half = len(images) // 2
        return np.concatenate([self._forward(images[:half]), self._forward(images[half:])])
