"""Streaming slices through a model."""

from collections.abc import Iterator
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.inference.devices import is_out_of_memory, move_to
from ctdenoise.inference.lanes import lane, plan_work
from ctdenoise.inference.precision import forbid_tf32, tolerates
from ctdenoise.inference.slabs import Images, Prepared, prepare_slabs
from ctdenoise.models.model import Model
from ctdenoise.networks.fast_layers import FastLayers, fold_batch_norms
from ctdenoise.networks.strips import WHOLE_SLICE_PIXELS, in_strips
from ctdenoise.threads import map_in_threads


class Denoiser:
    """A model made ready on a device."""

    def __init__(self, model: Model, device: torch.device) -> None:
        network = deepcopy(model.network).eval()
        fold_batch_norms(network)
        self.model = replace(model, network=move_to(network, device))
        # With the card's number, which worker threads would not inherit.
        self.device = next(network.parameters()).device
        self.batch_size: int | None = None
        """By default, what the device has room for."""
        self._in_half = False
        if device.type == "cuda":
            forbid_tf32()
            depth = 3 if network.neighbours else 1
            self._in_half = tolerates(lambda slab: self._run(slab[:, :depth], None), torch.float16, self.device)

    def stream(
        self, images: Images, source: str | None = None, *, slabs: NDArray | None = None
    ) -> Iterator[NDArray[np.float32]]:
        """Denoise equally sized slices in HU at full strength, holding only a few at a time.

        `slabs` are the rows of `find_neighbours` for the slices that are wanted. By default each stands alone.
        """
        network, count = self.model.network, len(images if slabs is None else slabs)
        prepared = prepare_slabs(images, network, slabs)
        with plan_work(self.device, slices=count, bytes_a_slice=network.bytes_a_pixel * images[0].size) as plan:
            batches = iter(lambda: list(islice(prepared, self.batch_size or plan.batch_size)), [])
            work = partial(self._denoise, source=source, threads=plan.threads)
            for results in map_in_threads(work, batches, workers=plan.lanes):
                yield from results

    def _denoise(self, batch: list[list[Prepared]], *, source: str | None, threads: int) -> list[NDArray[np.float32]]:
        shape = len(batch), len(batch[0]), *batch[0][0].framed.shape
        images = torch.empty(shape, dtype=torch.float32, pin_memory=self.device.type == "cuda")
        np.stack([each.framed for slab in batch for each in slab], out=images.flatten(0, 1).numpy())
        with lane(self.device, threads), torch.inference_mode(), FastLayers():
            framed = self._forward(images, source).numpy()
        results = [slab[0].restore(result) for slab, result in zip(batch, framed[:, 0], strict=True)]
        if not all(np.isfinite(result).all() for result in results):
            raise InputError(f"The model '{self.model.name}' gives NaN or infinite values on this scan.")
        return results

    def _forward(self, images: torch.Tensor, source: str | None) -> torch.Tensor:
        try:
            with torch.autocast("cuda", torch.float16) if self._in_half else nullcontext():
                result = self._run(images.to(self.device, non_blocking=self.device.type == "cuda"), source)
            return torch.empty(result.shape, dtype=result.dtype, pin_memory=result.is_cuda).copy_(result)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(images) == 1:
                raise MemoryError(
                    f"The {self.device.type} device has no room for one slice. Try --device cpu."
                ) from error
        # Out here the failed attempt's tensors have been released.
        self.batch_size = half = len(images) // 2
        return torch.cat([self._forward(images[:half], source), self._forward(images[half:], source)])

    def _run(self, images: torch.Tensor, source: str | None) -> torch.Tensor:
        model, inside = self.model, self.model.within_range(images)
        network, reach, noisy = model.branch(source), model.network.reach, model.to_network(inside)
        result = in_strips(network, noisy, reach=reach, pixels=WHOLE_SLICE_PIXELS) if reach else network(noisy)
        return model.to_hounsfield(result.float()) + (images[:, :1] - inside[:, :1])
