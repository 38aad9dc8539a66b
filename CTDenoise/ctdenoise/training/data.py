"""What a training learns from, and its batches."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ctdenoise.training.recipe import Recipe


class Pairs(Protocol):
    def draw(self, count: int, size: int, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        """Noisy and clean patches in HU, each (count, 1, size, size); with neighbours, the noisy has 3 channels."""


@dataclass(frozen=True)
class TrainingData:
    training: dict[str, Pairs]
    """By source."""
    validation: dict[str, Pairs]
    """From other patients. A source may have none."""
    origin: str
    tested_on: dict[str, Any] = field(default_factory=dict)
    patients: list[str] = field(default_factory=list)
    """Those that it learns from, by the user's labels."""
    notes: list[str] = field(default_factory=list)
    key: str = ""
    """Changes with the data, so that a resumed run can tell."""


def measured_ranges(**measures: list[float]) -> dict[str, Any]:
    """For `tested_on`: the lowest and highest of each measure that has values."""
    return {name: np.round([min(values), max(values)], 1).tolist() for name, values in measures.items() if values}


class Batch(NamedTuple):
    noisy: NDArray
    clean: NDArray
    shares: NDArray
    """A random number from 0 to 1 for each patch."""


def draw_batches(data: TrainingData, recipe: Recipe, step: int, *, by_source: bool) -> list[Batch]:
    """One for the network, and one for each of the critic's steps.

    Seeding by the step makes a resumed run see the very batches that it would have. With `by_source`, each source
    fills a channel; otherwise they share the batch evenly.
    """
    rng, sources, batches = np.random.default_rng([recipe.seed, step]), list(data.training.values()), []
    counts = [
        recipe.batch if by_source else (recipe.batch + (step + n) % len(sources)) // len(sources)
        for n in range(len(sources))
    ]
    for _ in range(1 + recipe.critic_steps * bool(recipe.loss.get("adversarial"))):
        parts = [pairs.draw(count, recipe.patch, rng) for pairs, count in zip(sources, counts, strict=True) if count]
        noisy, clean = (np.concatenate(each, axis=int(by_source)) for each in zip(*parts, strict=True))
        batches.append(Batch(noisy, clean, rng.random(noisy.shape[:2], np.float32)))
    return batches
