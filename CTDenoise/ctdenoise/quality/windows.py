"""HU windows, for scoring and for pictures."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Window(NamedTuple):
    low: float
    high: float

    def scale(self, image: NDArray) -> NDArray[np.float32]:
        """Clip to the window and map it to 0..1."""
        scaled = np.subtract(image, self.low, dtype=np.float32)
        scaled /= self.high - self.low
        return np.clip(scaled, 0, 1, out=scaled)

    def __str__(self) -> str:
        return f"[{self.low:g}, {self.high:g}] HU"


WINDOWS = {"lung": Window(-1350, 150), "abdomen": Window(-160, 240)}
