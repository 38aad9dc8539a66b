"""The GPU's tests and its benchmark. It needs only torch and numpy, so the weights are random."""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "CTDenoise"))

from ctdenoise.inference.denoiser import Denoiser
from ctdenoise.inference.devices import choose_device
from ctdenoise.models.catalog import find_model
from ctdenoise.models.info import read_info
from ctdenoise.neighbours import find_neighbours
from ctdenoise.networks import ARCHITECTURES
from Testing.benchmarks.common import fastest, print_table
from Testing.benchmarks.speed.plain import plain_network, untrained_model


def scan(slices, side):
    """Noise in a round field of view."""
    voxels = np.random.default_rng(0).integers(-500, 500, (slices, side, side), np.int16)
    return np.where(np.hypot(*np.indices((side, side)) - side / 2) > side / 2, np.int16(-2048), voxels)


def model_called(name):
    return (
        untrained_model("swift", **read_info(find_model(name)).options) if name == "default" else untrained_model(name)
    )


def denoised(denoiser, voxels):
    return denoiser.stream(voxels, slabs=find_neighbours(np.arange(len(voxels))))


def difference(name, device):
    """From the processor's result, in HU, over several batches and lanes."""
    denoisers, voxels = [Denoiser(model_called(name), each) for each in (torch.device("cpu"), device)], scan(7, 48)
    denoisers[1].batch_size = 2
    return float(np.abs(np.subtract(*(list(denoised(each, voxels)) for each in denoisers))).max())


@torch.no_grad()
def timings(device, slices, side):
    """From host memory to host memory."""
    voxels, few = scan(slices, side), scan(max(slices // 10, 1), side)
    default, red_cnn = (Denoiser(model_called(name), device) for name in ("default", "red-cnn"))
    plain = plain_network(model_called("red-cnn")).to(device)
    yield "`default`", len(voxels), fastest(lambda: sum(1 for _ in denoised(default, voxels)))
    yield "`red-cnn`", len(few), fastest(lambda: list(denoised(red_cnn, few)))
    images = torch.from_numpy(few / np.float32(1000))[:, None, None]
    yield "Its plain forward pass", len(few), fastest(lambda: [plain(image.to(device)).cpu() for image in images])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--slices", type=int, default=300)
    parser.add_argument("--side", type=int, default=512)
    arguments = parser.parse_args()
    chosen = choose_device(arguments.device)
    differences = {name: difference(name, chosen) for name in ("default", *ARCHITECTURES)}
    print_table(["", "Largest difference from the processor, HU"], differences.items())
    print_table(["", "Slices", "Seconds"], timings(chosen, arguments.slices, arguments.side))
    sys.exit(max(differences.values()) > 1)
