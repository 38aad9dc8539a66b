"""Which arithmetic a CUDA card may use."""

from collections.abc import Callable

import torch
from torch import Tensor

_TOLERANCE_HU = 0.5
"""Half of what we promise, since a scan may be harder than the probe."""


def forbid_tf32() -> None:
    """For the whole process: torch has no narrower switch. TF32 rounds HU to ten bits, unchecked."""
    if hasattr(torch.backends.cudnn, "conv"):
        torch.backends.cudnn.conv.fp32_precision = "ieee"
    else:
        torch.backends.cudnn.allow_tf32 = False


@torch.inference_mode()
def tolerates(run: Callable[[Tensor], Tensor], dtype: torch.dtype, device: torch.device) -> bool:
    """Judged on a fixed slab of air, tissue, bone and metal under noise, so that no scan decides for another."""
    materials = torch.tensor([[-1000, 50, -850, 3000], [1200, -100, 30_000, 0]], dtype=torch.float32).repeat(2, 1)
    noise = 100 * torch.randn(1, 3, 128, 128, generator=torch.Generator().manual_seed(0))
    probe = (materials.repeat_interleave(32, 0).repeat_interleave(32, 1) + noise).to(device)
    exact = run(probe)
    with torch.autocast(device.type, dtype):
        return bool((run(probe) - exact).abs().max() < _TOLERANCE_HU)
