"""What training minimises. Each term takes the result, the target and the input, in the network's scaling."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from ctdenoise.extras import require

Term = Callable[[Tensor, Tensor, Tensor], Tensor]


def log_mse(result: Tensor, target: Tensor, noisy: Tensor) -> Tensor:
    """PSNR per patch, so that quiet patches count as much as noisy ones.

    Removing more than nine tenths of the noise SD earns little, or empty patches would take over.
    """
    error, noise = ((each - target).square().mean(dim=(1, 2, 3)) for each in (result, noisy))
    return (error + 0.01 * noise + 1e-6).log().mean()


def dissimilarity(result: Tensor, target: Tensor, noisy: Tensor) -> Tensor:
    require("pytorch_msssim", package="pytorch-msssim", purpose="The SSIM loss")
    from pytorch_msssim import ssim

    similarity: Tensor = ssim(result, target, data_range=1)
    return 1 - similarity


def sobel_mse(result: Tensor, target: Tensor, noisy: Tensor) -> Tensor:
    across = torch.outer(result.new_tensor([1, 2, 1]), result.new_tensor([-1, 0, 1]))
    return functional.conv2d(result - target, torch.stack([across, across.T])[:, None]).square().mean()


PIXEL_TERMS: dict[str, Term] = {
    "mse": lambda result, target, noisy: functional.mse_loss(result, target),
    "l1": lambda result, target, noisy: functional.l1_loss(result, target),
    "log-mse": log_mse,
    "ssim": dissimilarity,
    "sobel": sobel_mse,
}
