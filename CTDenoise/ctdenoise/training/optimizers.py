"""A recipe's optimiser and its learning rate over time."""

import math

import torch
from torch import nn

from ctdenoise.training.muon import Muon
from ctdenoise.training.recipe import Recipe

_WARM_UP = 0.01
_DECAY = 0.8


def build_optimizer(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    if recipe.optimizer == "muon":
        return Muon(network.parameters(), lr=recipe.learning_rate, weight_decay=recipe.weight_decay)
    first, second = recipe.betas
    betas = float(first), float(second)
    return torch.optim.AdamW(network.parameters(), recipe.learning_rate, betas, weight_decay=recipe.weight_decay)


def learning_rate(recipe: Recipe, step: int) -> float:
    """A function of the share of steps done, so that a shorter run keeps the shape and a resumed one needs no state."""
    done, epoch = step / recipe.steps, step * recipe.epochs // recipe.steps
    factors = {
        "constant": 1,
        "steps": recipe.decay_factor ** sum(epoch >= each for each in recipe.decay_epochs),
        "exponential": recipe.decay_factor**done,
        "inverse-sqrt": 1 / math.sqrt(epoch + 1),
        "trapezoid": min((step + 1) / recipe.steps / _WARM_UP, 1, (1 - done) / _DECAY),
    }
    return float(recipe.learning_rate * factors[recipe.schedule])
