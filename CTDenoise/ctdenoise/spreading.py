"""An even sample of slices or cases."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def spread_out(items: Sequence[Item], most: int) -> list[Item]:
    """The middle one of each of `most` equal parts, or all if there are fewer."""
    count = min(most, len(items))
    return [items[int((index + 0.5) * len(items) / count)] for index in range(count)]
