"""How long jobs report their advance, without knowing who listens."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the items done and the items in all (0 if unknown). It may raise to cancel the job."""


def silent(stage: str, done: int, total: int) -> None:
    """Report to nobody."""


def track(items: Iterable[Item], *, stage: str, total: int, progress: Progress) -> Iterator[Item]:
    """Yield the items, reporting each once the caller has finished with it."""
    progress(stage, 0, total)
    for done, item in enumerate(items, start=1):
        yield item
        progress(stage, done, total)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
