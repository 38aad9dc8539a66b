"""A training's settings, and the small TOML files that hold them. It needs only the standard library."""

import difflib
import math
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, get_args, get_origin

from ctdenoise.errors import InputError
from ctdenoise.io.tables import read_text
from ctdenoise.models.info import Scaling
from ctdenoise.networks import require_architecture

BUNDLED_RECIPES = Path(__file__).parent / "recipes"
FINE_TUNING_RATE = 0.2
"""Of the architecture's own learning rate."""
SELF_SUPERVISED_STEPS = 1500
LOSS_TERMS = ("mse", "l1", "log-mse", "ssim", "sobel", "perceptual", "adversarial")
_CHOICES = {
    "optimizer": ("adam", "muon"),
    "schedule": ("constant", "steps", "exponential", "inverse-sqrt", "trapezoid"),
    "critic": ("wgan-vgg", "wgan-ram", "map-nn"),
    "precision": ("auto", "mixed", "full"),
    "vgg_block": (1, 2, 3, 4, 5),
}
_MAY_BE_ZERO = ("weight_decay", "gradient_clip", "seed")


@dataclass(frozen=True)
class Recipe:
    """docs/training.md explains each key."""

    architecture: str
    steps: int
    batch: int
    patch: int
    loss: dict[str, float]
    learning_rate: float
    optimizer: str = "adam"
    betas: list[float] = field(default_factory=lambda: [0.9, 0.999])
    weight_decay: float = 0.0
    gradient_clip: float = 0.0
    schedule: str = "constant"
    epochs: int = 100
    decay_epochs: list[int] = field(default_factory=list)
    decay_factor: float = 0.5
    critic: str = "wgan-vgg"
    critic_width: int = 64
    critic_steps: int = 4
    gradient_penalty: float = 10.0
    vgg_block: int = 5
    hu_offset: float = -500.0
    hu_scale: float = 1000.0
    hu_range: list[float] = field(default_factory=lambda: [-1600, 1600])
    precision: str = "auto"
    seed: int = 0
    validations: int = 50
    network: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_architecture(self.architecture)
        for each in fields(self):
            if cause := _why_unusable(each.name, getattr(self, each.name), each.type):
                raise InputError(f"The recipe's {each.name} is {getattr(self, each.name)!r}, and must be {cause}.")

    @property
    def neighbours(self) -> bool:
        return bool(self.network.get("neighbours"))

    @property
    def scaling(self) -> Scaling:
        return Scaling(self.hu_offset, self.hu_scale, *self.hu_range)


def read_settings(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def require_known_keys(settings: dict[str, Any], known: list[str], *, place: object) -> None:
    for key in sorted(set(settings) - set(known)):
        guess = "".join(f" Did you mean '{each}'?" for each in difflib.get_close_matches(key, known, 1))
        raise InputError(f"{place} has the unknown key '{key}'.{guess} The keys are: {', '.join(known)}.")


def make_recipe(architecture: str, **changes: Any) -> Recipe:
    """The architecture's own recipe, or swift's for one that has none, with these keys changed."""
    require_architecture(architecture)
    require_known_keys(changes, [each.name for each in fields(Recipe)], place="The recipe")
    own = BUNDLED_RECIPES / f"{architecture}.toml"
    defaults = read_settings(own if own.exists() else BUNDLED_RECIPES / "swift.toml")
    return Recipe(**{**defaults, **changes, "architecture": architecture})


def _why_unusable(name: str, value: Any, kind: Any) -> str | None:
    if name in _CHOICES:
        return None if value in _CHOICES[name] else f"one of {', '.join(map(str, _CHOICES[name]))}"
    if not has_type(value, kind):
        return {int: "a whole number", float: "a number"}.get(kind, f"a {kind}")
    if name == "loss":
        usable = set(value) <= set(LOSS_TERMS) and min(value.values(), default=0) >= 0
        has_target = any(weight for term, weight in value.items() if term != "adversarial")
        return None if usable and has_target else f"weights for {', '.join(LOSS_TERMS)}, not only the last"
    if name == "hu_range":
        return None if not value or (len(value) == 2 and value[0] < value[1]) else "[low, high], or [] for no limit"
    if name == "betas":
        return None if len(value) == 2 and all(0 <= each < 1 for each in value) else "two numbers from 0 to below 1"
    if kind in (int, float) and name != "hu_offset" and (value < 0 or (value == 0 and name not in _MAY_BE_ZERO)):
        return "above 0"
    return None


def has_type(value: Any, kind: Any) -> bool:
    if container := get_origin(kind):
        items = value.values() if isinstance(value, dict) else value
        return isinstance(value, container) and all(has_type(item, get_args(kind)[-1]) for item in items)
    if kind is float:
        return type(value) in (int, float) and math.isfinite(value)
    return kind is Any or type(value) is kind
