"""What every architecture offers to inference and training."""

from typing import Any

from torch import Tensor, nn


class Network(nn.Module):
    """Maps noisy slices to clean ones, both (batch, 1, rows, columns) in the model's own scaling."""

    neighbours = False
    """Whether it takes two more channels: the slices before and after, or the slice itself where there is none."""
    margin = 0
    """Pixels of mirrored context that inference adds on every side."""
    size_multiple = 1
    """Rows and columns must be a multiple of this."""
    smallest = 1
    """The fewest rows and columns that it takes."""
    bytes_a_pixel = 2500
    """About how much memory a pass takes."""
    reach: int | None = None
    """How far a pixel's result looks, if a large slice may go through in strips."""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = options
        """The constructor's arguments, which the model file stores."""

    def estimates(self, noisy: Tensor) -> list[Tensor]:
        """The images that training compares with the target."""
        return [self(noisy)]
