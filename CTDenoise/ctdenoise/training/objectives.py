"""The network's and the critic's losses, each as one module, so that DDP can wrap it whole."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from ctdenoise.models.model import Model
from ctdenoise.networks.fast_layers import FastLayers
from ctdenoise.training.losses import PIXEL_TERMS
from ctdenoise.training.perceptual import Perceptual
from ctdenoise.training.recipe import Recipe


class Objective(nn.Module):
    def __init__(self, model: Model, recipe: Recipe, perceptual: Perceptual | None, *, mixed: bool) -> None:
        super().__init__()
        self.network, self.perceptual = model.network, perceptual
        self._model, self._mixed = model, mixed
        self._weights = {term: weight for term, weight in recipe.loss.items() if weight}

    def forward(self, noisy: Tensor, clean: Tensor, critic: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """Summed over the network's estimates, and over the sources, which are the channels."""
        target, given = (each.flatten(0, 1)[:, None] for each in (clean, noisy[:, : clean.shape[1]]))
        losses = [self.distance(each, target, given, critic) for each in self.estimates(noisy)]
        return clean.shape[1] * torch.stack(losses).sum()

    def estimates(self, noisy: Tensor) -> list[Tensor]:
        with torch.autocast(noisy.device.type, torch.bfloat16) if self._mixed else FastLayers():
            return [each.float().flatten(0, 1)[:, None] for each in self.network.estimates(noisy)]

    def distance(
        self, result: Tensor, clean: Tensor, noisy: Tensor, critic: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        total = result.new_zeros(())
        for term, weight in self._weights.items():
            if term in PIXEL_TERMS:
                total = total + weight * PIXEL_TERMS[term](result, clean, noisy)
            elif term == "perceptual" and self.perceptual:
                total = total + weight * self.perceptual(*map(self._model.to_hounsfield, (result, clean)))
            elif critic:
                total = total - weight * critic(result).mean()
        return total


class CriticObjective(nn.Module):
    """The Wasserstein loss with a gradient penalty (Gulrajani et al. 2017)."""

    def __init__(self, critic: nn.Module, penalty: float) -> None:
        super().__init__()
        self.critic, self._penalty = critic, penalty

    def score(self, images: Tensor) -> Tensor:
        scores: Tensor = self.critic(images).flatten(1).mean(dim=1)
        return scores

    def forward(self, result: Tensor, clean: Tensor, shares: Tensor) -> Tensor:
        between = torch.lerp(result, clean, shares.view(-1, 1, 1, 1)).requires_grad_()
        (slope,) = torch.autograd.grad(self.score(between).sum(), between, create_graph=True)
        penalty = (slope.flatten(1).norm(dim=1) - 1).square().mean()
        loss: Tensor = self.score(result).mean() - self.score(clean).mean() + self._penalty * penalty
        return loss
