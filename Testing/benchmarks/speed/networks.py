"""Each architecture on a small slice and on two large ones, beside its plain forward pass."""

import os

import numpy as np
import torch

from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.networks import ARCHITECTURES
from Testing.benchmarks.common import fastest, in_own_process, print_table
from Testing.benchmarks.speed.plain import plain_network, untrained_model

SIZES = ((256, 1), (512, 2))


def image(side):
    return np.random.default_rng(0).uniform(-500, 500, (side, side)).astype(np.float32)


def plain_seconds(name, side):
    """In a process of its own. With gradients on and no weight that needs them, no layer goes through in strips."""
    os.environ["THP_MEM_ALLOC_ENABLE"] = "0"
    model = untrained_model(name)
    network, given = (
        plain_network(model).requires_grad_(False),
        model.to_network(torch.from_numpy(image(side)))[None, None],
    )
    return fastest(lambda: network(given), seconds=4)


def our_seconds(name, side, slices=1):
    denoiser, images = Denoiser(untrained_model(name), torch.device("cpu")), [image(side)] * slices
    return fastest(lambda: list(denoiser.stream(images)), seconds=4) / slices


@torch.no_grad()
def largest_difference(name, side=256):
    model = untrained_model(name)
    ours = next(Denoiser(model, torch.device("cpu")).stream([image(side)]))
    framed = np.pad(image(side), margin := model.network.margin, mode="reflect")
    plain = model.to_hounsfield(plain_network(model)(model.to_network(torch.from_numpy(framed))[None, None]))
    return np.abs(plain[0, 0, margin : margin + side, margin : margin + side].numpy() - ours).max()


def row(name):
    cells = []
    for side, slices in SIZES:
        (peer, _), (ours, peak) = (
            in_own_process(plain_seconds, name, side),
            in_own_process(our_seconds, name, side, slices),
        )
        cells += [ours, f"{peer / ours:.1f}"]
    return f"`{name}`", *cells, peak, f"{largest_difference(name):.3f}"


def report(folder):
    sizes = (
        each for side, slices in SIZES for each in (f"{slices} of {side} x {side}: seconds a slice", "Times plain")
    )
    # wgan-vgg's generator is cnn-vgg's, and swift has no other form than ours.
    names = [name for name in ARCHITECTURES if name not in ("wgan-vgg", "swift")]
    print_table(["", *sizes, "Peak GB", "Largest difference, HU"], map(row, names))
