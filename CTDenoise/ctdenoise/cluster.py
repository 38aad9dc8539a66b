"""Running independent jobs here or on a Dask cluster, through one code path."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from ctdenoise.errors import InputError
from ctdenoise.extras import require
from ctdenoise.progress import Progress, silent

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 15
_SLOT = "GPU"


class Failure(NamedTuple):
    message: str


def run_jobs(
    work: Callable[[Item, Progress], Result],
    items: Sequence[Item],
    *,
    stage: str,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Iterator[tuple[Item, Result | Failure]]:
    """Yield each item with its result, as it ends. A job that fails does so alone.

    On a cluster, `work` and the items are pickled, and every worker must see the same files.
    """
    progress(stage, 0, len(items))
    ended = _on_cluster(work, items, scheduler) if scheduler else _here(work, items, stage, progress)
    for done, pair in enumerate(ended, start=1):
        yield pair
        progress(stage, done, len(items))


def _attempt(work: Callable[[Item, Progress], Result], item: Item, progress: Progress = silent) -> Result | Failure:
    try:
        return work(item, progress)
    except (InputError, OSError, MemoryError, FloatingPointError) as error:
        return Failure(str(error) or "out of memory")
    except Exception as error:
        logging.exception("A job failed unexpectedly")
        return Failure(f"{type(error).__name__}: {error}")


def _here(
    work: Callable[[Item, Progress], Result], items: Sequence[Item], stage: str, progress: Progress
) -> Iterator[tuple[Item, Result | Failure]]:
    for done, item in enumerate(items):
        # A lone job shows its own stages; among many, they would hide the time left.
        inner = progress if len(items) == 1 else lambda *_, done=done: progress(stage, done, len(items))
        yield item, _attempt(work, item, inner)


def _on_cluster(
    work: Callable[[Item, Progress], Result], items: Sequence[Item], scheduler: str
) -> Iterator[tuple[Item, Result | Failure]]:
    require("distributed", package="Dask distributed", purpose="--scheduler")
    from distributed import Client, as_completed

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler at {scheduler}: {error}") from error
    with client:
        client.wait_for_workers(1)
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        slots = {_SLOT: 1} if any(_SLOT in worker["resources"] for worker in workers) else None
        if not slots and any(worker["nthreads"] > 1 for worker in workers):
            raise InputError(f"A worker would run several jobs at once. Start each with --resources {_SLOT}=1.")
        futures = {client.submit(partial(_attempt, work), item, resources=slots, pure=False): item for item in items}
        for future in as_completed(futures):
            # Dask gives a job up once it has killed several workers.
            crash = future.exception()
            yield futures.pop(future), Failure(f"It crashed the workers: {crash}") if crash else future.result()
