"""A training's settings, and the small TOML files that hold them."""

import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ctdenoise.errors import InputError

BUNDLED_RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class Recipe:
    architecture: str
    steps: int
    batch: int
    patch: int
    loss: str
    optimizer: str
    learning_rate: float
    schedule: str = "constant"
    weight_decay: float = 0.0
    gradient_clip: float = 0.0
    hu_offset: float = 0.0
    hu_scale: float = 1000.0
    seed: int = 0
    checkpoint_every: int = 1000
    network: dict[str, Any] = field(default_factory=dict)
    """The architecture's constructor arguments."""


def read_recipe(path: Path, **overrides: Any) -> Recipe:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig")) | overrides
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the recipe {path}: {error}") from error
    known = [each.name for each in fields(Recipe)]
    if unknown := sorted(set(settings) - set(known)):
        raise InputError(f"{path} has the unknown key '{unknown[0]}'. The keys are: {', '.join(known)}.")
    return Recipe(**settings)
