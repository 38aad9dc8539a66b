"""Reading other programs' torch files without running their code."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import torch

from ctdenoise.errors import InputError


def load_tensors(path: Path) -> dict[str, Any]:
    if torch.__version__ < "2.6":
        raise InputError(
            "Before torch 2.6, a crafted checkpoint can run code. Read it where a newer torch is installed."
        )
    if not path.is_file():
        raise InputError(f"{path} does not exist, or is not a file.")
    try:
        # ldct-benchmark saves its command line as a Namespace, which is only a bag of values.
        with torch.serialization.safe_globals([Namespace]):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # torch raises all kinds on a broken file.
        raise InputError(f"{path} is damaged, or holds more than weights: loading it could run code.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} holds no dictionary of weights.")
    return content
