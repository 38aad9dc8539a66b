"""HU windows, for scoring and for pictures."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctdenoise.errors import InputError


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


def parse_window(text: str) -> Window:
    """A name, or LOW,HIGH in HU."""
    with suppress(ValueError, TypeError):
        window = WINDOWS.get(text.casefold()) or Window(*map(float, text.split(",")))
        if -np.inf < window.low < window.high < np.inf:
            return window
    raise InputError(f"The window is {', '.join(WINDOWS)}, or LOW,HIGH in HU such as -800,1000; got '{text}'.")
