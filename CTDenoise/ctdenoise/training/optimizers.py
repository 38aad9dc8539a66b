"""A recipe's optimiser and its learning rate over time."""

import torch
from torch import nn

from ctdenoise.training.muon import Muon
from ctdenoise.training.recipe import Recipe

_WARM_UP = 0.01
_DECAY = 0.8


def build_optimizer(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    kind = {"adam": torch.optim.AdamW, "muon": Muon}[recipe.optimizer]
    optimizer: torch.optim.Optimizer = kind(
        network.parameters(), lr=recipe.learning_rate, weight_decay=recipe.weight_decay
    )
    return optimizer


def learning_rate(recipe: Recipe, step: int) -> float:
    """A function of the step alone, so that a resumed run needs no scheduler state."""
    if recipe.schedule == "trapezoid":
        return recipe.learning_rate * min((step + 1) / recipe.steps / _WARM_UP, 1, (1 - step / recipe.steps) / _DECAY)
    return recipe.learning_rate
