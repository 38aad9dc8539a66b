"""Checkpoints of ldct-benchmark and of SSinyu's RED-CNN, as our models."""

from pathlib import Path

import torch

from ctdenoise.errors import InputError
from ctdenoise.models.info import ModelInfo, Scaling
from ctdenoise.models.model import Model
from ctdenoise.models.pickles import load_tensors
from ctdenoise.networks import build_network

_SCALINGS = {
    "ldct-benchmark": Scaling(offset=481.45419786099086 - 1024, scale=502.18507379395044),
    "ssinyu": Scaling(offset=-1024, scale=4096),
}
_RED_CNN = [f"{kind}{number}" for kind in ("conv", "tconv") for number in range(1, 6)]
# Their layers' names in the order of ours, with the architecture and its options.
_LAYOUTS: dict[str, list[tuple[list[str], str, dict[str, bool]]]] = {
    "ldct-benchmark": [
        (["layers.0", "layers.2", "layers.4"], "ld-cnn", {}),
        (_RED_CNN, "red-cnn", {}),
        ([f"net.{index}" for index in range(0, 16, 2)], "wgan-vgg", {"padded": True}),
    ],
    "ssinyu": [
        (_RED_CNN, "red-cnn", {"final_relu": True}),
        # Until November 2020 its inner layers shared their weights.
        (["conv_first", *["conv"] * 4, *["conv_t"] * 4, "conv_t_last"], "red-cnn", {"final_relu": True}),
    ],
}


def import_checkpoint(path: Path, origin: str | None = None) -> Model:
    content = load_tensors(path)
    if "model_state_dict" in content:
        if origin == "ssinyu":
            raise InputError(f"{path} is wrapped as ldct-benchmark's are, whose HU scaling differs from SSinyu's.")
        content, origin = content["model_state_dict"], "ldct-benchmark"
    if origin is None:
        raise InputError(f"{path} does not say which HU scaling it expects. Pass --format ldct-benchmark or ssinyu.")
    weights = {str(name).removeprefix("module."): weight for name, weight in dict(content).items()}
    for layers, architecture, options in _LAYOUTS[origin]:
        theirs = [f"{layer}.{part}" for layer in layers for part in ("weight", "bias")]
        if set(theirs) == set(weights):
            try:
                network = build_network(architecture, width=len(weights[theirs[0]]), **options)
                network.load_state_dict(dict(zip(network.state_dict(), map(weights.get, theirs), strict=True)))
            except (RuntimeError, TypeError) as error:
                raise InputError(f"{path} has {architecture}'s layers, but not their shapes.") from error
            if not all(torch.isfinite(weight).all() for weight in network.parameters()):
                raise InputError(f"{path} is damaged: some weights are NaN or infinite.")
            info = ModelInfo(architecture, network.options, _SCALINGS[origin], origin=f"imported from {origin}")
            return Model(network.eval(), info)
    raise InputError(f"{path} is none of ldct-benchmark's cnn10, redcnn or wganvgg, nor SSinyu's RED-CNN, as {origin}.")
