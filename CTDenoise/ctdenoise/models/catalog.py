"""The models that can be asked for by name."""

import os
from os import PathLike
from pathlib import Path

from ctdenoise.errors import InputError
from ctdenoise.output import numbered_names, staged_file

DEFAULT_MODEL = "default"
MODEL_SUFFIX = ".safetensors"
_BUNDLED = Path(__file__).parent / "weights"


def user_folder() -> Path:
    """A model file put here is offered under its name, everywhere."""
    return Path(os.environ.get("CTDENOISE_MODELS") or Path.home() / ".ctdenoise" / "models")


def named_models() -> dict[str, Path]:
    """Bundled models first; a user's file never takes the place of one."""
    models: dict[str, Path] = {}
    for folder in (_BUNDLED, user_folder()):
        for path in sorted(folder.glob(f"*{MODEL_SUFFIX}")):
            models.setdefault(path.stem, path)
    return models


def add_model(path: Path, name: str) -> str:
    """Offer a model file under this name, or the next free one, which is returned. Adding it again changes nothing."""
    models, content = named_models(), path.read_bytes()
    name = next(each for each in numbered_names(name) if each not in models or models[each].read_bytes() == content)
    with staged_file(user_folder() / f"{name}{MODEL_SUFFIX}") as staged:
        staged.write_bytes(content)
    return name


def find_model(name_or_file: str | PathLike[str]) -> Path:
    models = named_models()
    path = models.get(os.fspath(name_or_file), Path(name_or_file))
    if not path.is_file():
        raise InputError(
            f"There is no model or model file '{name_or_file}'. The named models are: {', '.join(models)}."
        )
    return path
