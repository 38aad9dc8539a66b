"""What every architecture offers to inference and training."""

from typing import Any

from torch import nn


class Network(nn.Module):
    """Maps noisy slices to clean ones, both (batch, 1, rows, columns) in the model's own scaling."""

    margin = 0
    """Pixels of mirrored context that inference adds on every side."""
    size_multiple = 1
    """Rows and columns must be a multiple of this."""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = options
        """The constructor's arguments, which the model file stores."""
