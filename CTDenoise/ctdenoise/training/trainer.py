"""One optimisation step, for every architecture."""

from dataclasses import asdict, replace
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ctdenoise.errors import InputError
from ctdenoise.inference.devices import move_to
from ctdenoise.models.info import ModelInfo
from ctdenoise.models.model import Model
from ctdenoise.networks import build_network, has_source_branches
from ctdenoise.networks.critics import build_critic
from ctdenoise.training.data import Batch, TrainingData, draw_batches
from ctdenoise.training.objectives import CriticObjective, Objective
from ctdenoise.training.optimizers import build_optimizer, learning_rate
from ctdenoise.training.perceptual import DEFAULT_VGG, Perceptual
from ctdenoise.training.processes import Place
from ctdenoise.training.recipe import Recipe

_SMALLEST_PATCH = 16


class Trainer:
    def __init__(
        self, recipe: Recipe, data: TrainingData, place: Place, *, start: Model | None = None, vgg: str | None = None
    ) -> None:
        self.recipe, self.data, self.place = recipe, data, place
        if recipe.batch % place.processes:
            raise InputError(f"A batch of {recipe.batch} cannot be shared evenly by {place.processes} processes.")
        perceptual = Perceptual(vgg or DEFAULT_VGG, block=recipe.vgg_block) if recipe.loss.get("perceptual") else None
        torch.manual_seed(recipe.seed)
        self.model = _new_model(recipe, data, start, perceptual)
        self.objective = move_to(
            Objective(self.model, recipe, perceptual, mixed=_is_mixed(recipe, place.device)), place.device
        )
        self._parts: dict[str, Any] = {
            "network": self.model.network,
            "optimizer": build_optimizer(self.model.network, recipe),
        }
        self._network_loss, self._critic = place.synchronised(self.objective), None
        if recipe.loss.get("adversarial"):
            critic = build_critic(recipe.critic, patch=recipe.patch, width=recipe.critic_width)
            self._critic = move_to(CriticObjective(critic, recipe.gradient_penalty), place.device)
            self._critic_loss = place.synchronised(self._critic)
            self._parts |= {"critic": critic, "critic_optimizer": build_optimizer(critic, recipe)}

    def batches(self, step: int) -> list[Batch]:
        return draw_batches(self.data, self.recipe, step, by_source=has_source_branches(self.recipe.architecture))

    def step(self, step: int, batches: list[Batch]) -> float:
        """Returns the network's loss."""
        mine = self.place.share(self.recipe.batch)
        own, *critics = ((*self.scaled(each.noisy[mine], each.clean[mine]), each.shares[mine]) for each in batches)
        for noisy, clean, shares in critics:
            with torch.no_grad():
                result = self.objective.estimates(noisy)[-1]
            loss = self._critic_loss(result, clean.view_as(result), torch.from_numpy(shares).to(result.device))
            self._descend(loss, "critic", "critic_optimizer", step)
        if self._critic:
            self._critic.requires_grad_(False)
        loss = self._network_loss(*own[:2], self._critic.score if self._critic else None)
        self._descend(loss, "network", "optimizer", step)
        if self._critic:
            self._critic.requires_grad_(True)
        return float(loss.item())

    def scaled(self, noisy: NDArray, clean: NDArray) -> tuple[Tensor, Tensor]:
        """What lies outside the model's range bypasses the network, so it is taken from the target too."""
        given, target = (torch.from_numpy(each).to(self.place.device) for each in (noisy, clean))
        inside = self.model.within_range(given)
        return self.model.to_network(inside), self.model.to_network(target - (given - inside)[:, : target.shape[1]])

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts.items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts.items():
            part.load_state_dict(state[name])

    def _descend(self, loss: Tensor, part: str, optimizer_name: str, step: int) -> None:
        optimizer = self._parts[optimizer_name]
        optimizer.zero_grad()
        loss.backward()
        # All processes share the gradient, so they stop together.
        norm = nn.utils.clip_grad_norm_(self._parts[part].parameters(), self.recipe.gradient_clip or 1e30)
        if not torch.isfinite(norm + loss.detach()):
            raise FloatingPointError(
                f"At step {step + 1} the {part}'s loss is {loss.item():g} and its gradient's norm {norm.item():g}: "
                "training has diverged to NaN or infinity. Lower learning_rate, or set gradient_clip."
            )
        optimizer.param_groups[0]["lr"] = learning_rate(self.recipe, step)
        optimizer.step()


def _is_mixed(recipe: Recipe, device: torch.device) -> bool:
    """bfloat16 needs no loss scaling, which a gradient penalty would upset. Cards before Ampere lack it."""
    if recipe.precision == "auto":
        return device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    return recipe.precision == "mixed"


def _new_model(recipe: Recipe, data: TrainingData, start: Model | None, perceptual: Perceptual | None) -> Model:
    sources, options = list(data.training), dict(recipe.network)
    if has_source_branches(recipe.architecture):
        options["sources"] = len(sources)
    try:
        network = build_network(recipe.architecture, **options)
    except (TypeError, RuntimeError, IndexError, ValueError) as error:
        raise InputError(
            f"The recipe's network options {recipe.network} do not suit {recipe.architecture}: {error}"
        ) from error
    if recipe.patch % network.size_multiple or recipe.patch < max(network.smallest, _SMALLEST_PATCH):
        raise InputError(
            f"{recipe.architecture} needs patches of at least {max(network.smallest, _SMALLEST_PATCH)} pixels and a "
            f"multiple of {network.size_multiple}; the recipe has {recipe.patch}."
        )
    record = asdict(recipe) | ({"vgg": perceptual.description} if perceptual else {})
    info = ModelInfo(recipe.architecture, network.options, recipe.scaling, sources, record, data.origin, data.tested_on)
    if start:
        if (start.network.options, start.info.scaling) != (info.options, info.scaling):
            raise InputError("Fine-tuning keeps the model's network, HU scaling and number of sources.")
        if info.is_multi_source and start.info.sources != sources:
            raise InputError(
                f"That model's sources are {', '.join(start.info.sources)}, and the datasets must have the same."
            )
        network.load_state_dict(start.network.state_dict())
        info = replace(info, recipe=record | {"from": start.sha256}, default_strength=start.info.default_strength)
    return Model(network, info)
