"""Slices made ready for a network, each with its neighbours if the network takes them."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ctdenoise.networks.base import Network
from ctdenoise.padding import fill_padding, find_padding
from ctdenoise.threads import map_in_threads

Images = Sequence[NDArray] | NDArray


class Prepared:
    """A slice with its padding filled, in a mirrored frame of a size that the network takes."""

    def __init__(self, image: NDArray, network: Network) -> None:
        self._padding = find_padding(image)
        self._padding_values = image[self._padding]
        margin = network.margin
        sizes = (max(side + 2 * margin, network.smallest) for side in image.shape)
        border = [
            (margin, size + -size % network.size_multiple - side - margin)
            for size, side in zip(sizes, image.shape, strict=True)
        ]
        self.framed = np.pad(fill_padding(image, self._padding), border, mode="reflect")
        self._inside = tuple(slice(margin, margin + side) for side in image.shape)

    def restore(self, result: NDArray[np.float32]) -> NDArray[np.float32]:
        """The network's result without the frame, and with the padding as it was."""
        result = result[self._inside]
        result[self._padding] = self._padding_values
        return result


def prepare_slabs(images: Images, network: Network, slabs: NDArray | None) -> Iterator[list[Prepared]]:
    """Each slice is read once, before its own slab is given out, so the caller may then write over it."""
    if slabs is None:
        slabs = np.arange(len(images))[:, None].repeat(3, axis=1)
    slabs = slabs[:, : 3 if network.neighbours else 1]
    last_use = {index: own for own, slab in enumerate(slabs.tolist()) for index in slab}
    in_order_of_use = map_in_threads(lambda index: Prepared(images[index], network), last_use)
    ready: dict[int, Prepared] = {}
    for own, slab in enumerate(slabs.tolist()):
        ready |= {index: next(in_order_of_use) for index in dict.fromkeys(slab) if index not in ready}
        yield [ready[index] for index in slab]
        ready = {index: each for index, each in ready.items() if last_use[index] > own}
