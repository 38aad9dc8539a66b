"""What training minimises. Each takes the result, the target and the input, in the network's scaling."""

from collections.abc import Callable

from torch import Tensor

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]


def patch_mse(first: Tensor, second: Tensor) -> Tensor:
    return (first - second).square().mean(dim=(1, 2, 3))


def log_mse(result: Tensor, target: Tensor, noisy: Tensor) -> Tensor:
    """PSNR per patch, so that quiet patches count as much as noisy ones.

    Removing more than nine tenths of the noise SD earns little, or empty patches would take over.
    """
    return (patch_mse(result, target) + 0.01 * patch_mse(noisy, target) + 1e-6).log().mean()


LOSSES: dict[str, Loss] = {"log-mse": log_mse}
