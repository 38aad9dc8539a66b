"""The one training loop."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from ctdenoise.errors import InputError
from ctdenoise.models.info import ModelInfo, Scaling
from ctdenoise.models.model import Model, save_model
from ctdenoise.networks import build_network
from ctdenoise.output import staged_file
from ctdenoise.progress import Progress, silent
from ctdenoise.training.losses import LOSSES, patch_mse
from ctdenoise.training.optimizers import build_optimizer, learning_rate
from ctdenoise.training.recipe import Recipe

MODEL_FILE = "model.safetensors"
CHECKPOINT_FORMAT = 1
_VALIDATION_BATCHES = 24


class Pairs(Protocol):
    def draw(self, count: int, size: int, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        """Noisy and clean patches in HU, each (count, 1, size, size)."""


@dataclass(frozen=True)
class TrainingData:
    training: Pairs
    validation: Pairs
    """From other patients."""
    sources: list[str]
    origin: str


def train(
    recipe: Recipe, data: TrainingData, folder: Path, *, device: torch.device, progress: Progress = silent
) -> Path:
    """Train, or go on from the checkpoint in `folder`, and return the file of the model that validated best."""
    torch.manual_seed(recipe.seed)
    network = build_network(recipe.architecture, **recipe.network)
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    scaling = Scaling(recipe.hu_offset, recipe.hu_scale)
    model = Model(
        network, ModelInfo(recipe.architecture, network.options, scaling, data.sources, asdict(recipe), data.origin)
    )
    optimizer = build_optimizer(network, recipe)
    history: list[dict[str, float]] = []
    checkpoint = folder / "checkpoint.pt"
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        if state["recipe"] != asdict(recipe):
            raise InputError(f"{folder} holds a training with another recipe. Choose another output.")
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        history = state["history"]

    for step in range(int(history[-1]["step"]) if history else 0, recipe.steps):
        progress("Training", step, recipe.steps)
        # Seeding by the step makes a resumed run see the very batches that it would have.
        noisy, clean = _batch(model, data.training, recipe, np.random.default_rng([recipe.seed, step]), device)
        loss = LOSSES[recipe.loss](network(noisy), clean, noisy)
        if not torch.isfinite(loss):
            raise FloatingPointError(f"The loss became {loss.item()} at step {step + 1}. Lower the learning rate.")
        optimizer.zero_grad()
        loss.backward()
        if recipe.gradient_clip:
            torch.nn.utils.clip_grad_norm_(network.parameters(), recipe.gradient_clip)
        optimizer.param_groups[0]["lr"] = learning_rate(recipe, step)
        optimizer.step()
        if (step + 1) % recipe.checkpoint_every == 0 or step + 1 == recipe.steps:
            history.append({"step": step + 1, **_validate(model, data.validation, recipe, device)})
            if history[-1]["gain_db"] == max(each["gain_db"] for each in history):
                save_model(model, folder / MODEL_FILE)
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict(), "history": history}
            with staged_file(checkpoint) as staged:
                torch.save({"format_version": CHECKPOINT_FORMAT, "recipe": asdict(recipe), **state}, staged)
            (folder / "history.json").write_text(json.dumps(history, indent=1))
    progress("Training", recipe.steps, recipe.steps)
    return folder / MODEL_FILE


def _batch(
    model: Model, pairs: Pairs, recipe: Recipe, rng: np.random.Generator, device: torch.device
) -> list[torch.Tensor]:
    return [model.to_network(torch.from_numpy(each).to(device)) for each in pairs.draw(recipe.batch, recipe.patch, rng)]


@torch.no_grad()
def _validate(model: Model, pairs: Pairs, recipe: Recipe, device: torch.device) -> dict[str, float]:
    """The mean PSNR gain over the input and the mean error in HU, on the same patches every time."""
    rng = np.random.default_rng(0)
    gains, errors = [], []
    model.network.eval()
    for _ in range(_VALIDATION_BATCHES):
        noisy, clean = _batch(model, pairs, recipe, rng, device)
        result = model.network(noisy)
        gains.append(10 * torch.log10(patch_mse(noisy, clean) / patch_mse(result, clean)).mean().item())
        errors.append((result - clean).mean().item() * model.info.scaling.scale)
    model.network.train()
    return {"gain_db": float(np.mean(gains)), "bias_hu": float(np.mean(errors))}
