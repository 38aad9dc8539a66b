"""What a study runs, and at which budget."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import torch

from ctdenoise.errors import InputError
from ctdenoise.networks import build_network
from ctdenoise.quality.windows import Window, parse_window
from ctdenoise.training.recipe import Recipe, has_type, make_recipe, require_known_keys

REAL_NOISE, MULTI_SOURCE = "real-noise", "multi-source"

_PAPERS: dict[str, dict[str, Any]] = {
    REAL_NOISE: {
        "architectures": ["ld-cnn", "dncnn", "red-cnn", "cnn-vgg"],
        "preset": "paper",
        "window": "lung",
        "training": {"patch": 45},
    },
    MULTI_SOURCE: {
        "architectures": ["red-cnn", "wgan-vgg", "wgan-ram", "map-nn", "minf-mcnn"],
        "preset": "default",
        "window": "-800,1000",
    },
}
# Narrow networks and a higher rate, so that a few minutes of a processor teach them something.
_SMALL: dict[str, Any] = {
    "preset": "default",
    "width": 0.25,
    "slices": 2,
    "training": {
        "steps": 200,
        "batch": 6,
        "patch": 40,
        "learning_rate": 1e-3,
        "schedule": "trapezoid",
        "validations": 8,
        "vgg_block": 2,
        "critic_width": 8,
        "critic_steps": 1,
    },
}
_BUDGETS = {"paper": {}, "small": _SMALL}


@dataclass(frozen=True)
class StudySettings:
    """docs/studies.md explains each key."""

    study: str
    architectures: list[str]
    preset: str
    window: str
    budget: str = "paper"
    width: float = 1.0
    slices: int = 0
    seed: int = 0
    vgg: str = ""
    training: dict[str, Any] = field(default_factory=dict)
    recipes: dict[str, dict[str, Any]] = field(default_factory=dict)
    folds: int = 5
    i0: float = 220_000
    nodule_radius: float = 5.0
    dose: float = 0.25
    unseen_doses: list[float] = field(default_factory=lambda: [0.5, 0.1])
    unseen_source: str = ""
    test_patients: list[str] = field(default_factory=list)
    lambdas: list[float] = field(default_factory=lambda: [0, 1e-4, 1e-3, 5e-3, 0.01, 0.1, 1])

    def __post_init__(self) -> None:
        for each in fields(self):
            if not has_type(getattr(self, each.name), each.type):
                raise InputError(
                    f"The study's {each.name} is {getattr(self, each.name)!r}, and must be of type {each.type}."
                )
        if self.folds < 2 or self.slices < 0 or self.seed < 0 or not 0 < self.width <= 2 or not self.architectures:
            raise InputError(
                "A study needs 2 folds, an architecture, a width above 0 and at most 2, and no negative number."
            )
        if not all(0 < dose < 1 for dose in (self.dose, *self.unseen_doses)):
            raise InputError("A study's doses are fractions between 0 and 1.")
        parse_window(self.window)
        for architecture in (*self.architectures, *self.recipes):
            self.recipe(architecture)

    @property
    def scoring_window(self) -> Window:
        return parse_window(self.window)

    def recipe(self, architecture: str, **network: Any) -> Recipe:
        recipe = make_recipe(architecture, **{"seed": self.seed, **self.training, **self.recipes.get(architecture, {})})
        with torch.device("meta"):
            published = build_network(architecture).options.get("width")
        narrowed = {"width": max(4 * round(self.width * published / 4), 8)} if published and self.width != 1 else {}
        return replace(recipe, network=narrowed | recipe.network | network)


def study_settings(study: str, changes: dict[str, Any]) -> StudySettings:
    require_known_keys(changes, [each.name for each in fields(StudySettings)][1:], place="The study's config")
    budget = changes.get("budget", "paper")
    if not isinstance(budget, str) or budget not in _BUDGETS or not isinstance(changes.get("training", {}), dict):
        raise InputError(f"The budget is {' or '.join(_BUDGETS)}, and `training` is a table.")
    layers = (_PAPERS[study], _BUDGETS[budget], changes)
    training = {key: value for layer in layers for key, value in layer.get("training", {}).items()}
    merged: dict[str, Any] = {key: value for layer in layers for key, value in layer.items()}
    merged["training"] = training
    return StudySettings(study, **merged)
