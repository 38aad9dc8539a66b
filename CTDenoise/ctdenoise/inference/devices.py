"""Choosing where a network runs."""

from typing import Any

import torch

from ctdenoise.errors import InputError

_ACCELERATORS = ("cuda", "mps")


def choose_device(name: str = "auto") -> torch.device:
    """`auto` takes the first accelerator that really works, and else the processor."""
    if name == "auto":
        return torch.device(next((kind for kind in _ACCELERATORS if _why_unusable(kind) is None), "cpu"))
    if name != "cpu" and name not in _ACCELERATORS:
        raise InputError(f"Unknown device '{name}'. Choose auto, cpu, cuda or mps.")
    if name != "cpu" and (cause := _why_unusable(name)):
        raise InputError(f"The device {name} cannot be used: {cause}. Pass --device cpu or --device auto.")
    return torch.device(name)


def move_to(module: Any, device: torch.device) -> Any:
    """Channels last is quicker, but MPS has given wrong convolutions with it."""
    return module.to(device, memory_format=torch.contiguous_format if device.type == "mps" else torch.channels_last)


def is_out_of_memory(error: RuntimeError) -> bool:
    """MPS has no exception class for it, and cuDNN and cuBLAS word it their own way."""
    return any(words in str(error) for words in ("out of memory", "ALLOC_FAILED"))


def _why_unusable(kind: str) -> str | None:
    if not (torch.cuda.is_available() if kind == "cuda" else torch.backends.mps.is_available()):
        return f"this machine or this build of torch has no {kind.upper()}"
    try:
        # A build can see a card for which it has no kernels; only running one tells.
        ones = torch.ones(1, 1, 3, 3, device=kind)
        return None if torch.nn.functional.conv2d(ones, ones).item() == 9 else "a test convolution came out wrong"
    except (RuntimeError, AssertionError) as error:
        return str(error).splitlines()[0]
