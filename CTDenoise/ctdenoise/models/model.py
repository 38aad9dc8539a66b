"""A trained network with all that is needed to use it, and its safetensors file."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import torch
from torch import Tensor

from ctdenoise.errors import InputError
from ctdenoise.models.catalog import find_model
from ctdenoise.models.info import ModelInfo, read_info
from ctdenoise.networks import build_network
from ctdenoise.networks.base import Network
from ctdenoise.output import staged_file

_MOST_OPTIONS, _LARGEST_OPTION = 32, 512


@dataclass(frozen=True)
class Model:
    network: Network
    info: ModelInfo
    name: str = "unsaved"
    sha256: str = ""
    """Of the model file."""

    def branch(self, source: str | None) -> Callable[[Tensor], Tensor]:
        """The network as it runs on a scan from this source."""
        if source is None or not self.info.is_multi_source:
            return self.network
        return partial(self.network, source=self.info.sources.index(source))

    def within_range(self, hounsfield: Tensor) -> Tensor:
        scaling = self.info.scaling
        return hounsfield if scaling.low is None else hounsfield.clamp(scaling.low, scaling.high)

    def to_network(self, hounsfield: Tensor) -> Tensor:
        return (hounsfield - self.info.scaling.offset) / self.info.scaling.scale

    def to_hounsfield(self, scaled: Tensor) -> Tensor:
        return scaled * self.info.scaling.scale + self.info.scaling.offset


def load_model(name_or_file: str | PathLike[str]) -> Model:
    """Load a named model or a model file. The file holds only numbers and JSON, so no code runs."""
    import safetensors.torch

    path = find_model(name_or_file)
    info = read_info(path)
    content = path.read_bytes()
    try:
        weights = safetensors.torch.load(content)
        _require_modest(info)
        network = build_network(info.architecture, **info.options)
        network.load_state_dict(weights)
    except (safetensors.SafetensorError, RuntimeError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"{path} is damaged or from a newer release: {str(error).splitlines()[0]}") from error
    if not all(torch.isfinite(weight).all() for weight in weights.values()):
        raise InputError(f"{path} is damaged: some weights are NaN or infinite.")
    return Model(network.eval(), info, name=path.stem, sha256=hashlib.sha256(content).hexdigest())


def _require_modest(info: ModelInfo) -> None:
    """The network is built before its weights are checked, so a damaged size must not fill the memory."""
    sizes = [each for value in info.options.values() for each in (value if isinstance(value, list) else [value])]
    if len(sizes) > _MOST_OPTIONS or max(sizes, default=0) > _LARGEST_OPTION:
        raise ValueError(f"a size in its options is above the limit of {_LARGEST_OPTION}")
    if info.is_multi_source and len(info.sources) != info.options["sources"]:
        raise ValueError("it does not name each of its sources")


def save_model(model: Model, path: Path) -> None:
    import safetensors.torch

    weights = {name: weight.detach().cpu().contiguous() for name, weight in model.network.state_dict().items()}
    with staged_file(path) as staged:
        staged.write_bytes(safetensors.torch.save(weights, model.info.to_metadata()))
