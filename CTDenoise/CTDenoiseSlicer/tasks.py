"""Long work as generators of short steps, so that one piece of code serves the console and a live window."""

import tempfile
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from CTDenoiseSlicer.jobs import Job

POLL_SECONDS = 0.04


class Status(NamedTuple):
    stage: str
    done: int = 0
    total: int = 0
    waiting: bool = False
    """The work is in the child process, so the next step can wait a moment."""


Result = TypeVar("Result")
Steps = Generator[Status, None, Result]


class Cancelled(Exception):
    """Thrown into the steps. They may yield a few more while they wind down."""


def finish(steps: Steps[Result]) -> Result:
    """Run all the steps now."""
    try:
        while True:
            if next(steps).waiting:
                time.sleep(POLL_SECONDS)
    except StopIteration as end:
        return end.value
    finally:
        steps.close()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For copies of a scan. Only this user can open it."""
    with tempfile.TemporaryDirectory(prefix="ctdenoise-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def run_engine(
    arguments: Sequence[object], scratch: Path, meanwhile: Callable[[Status], object] = len
) -> Steps[dict[str, Any]]:
    """Run one command of the command line, and return what its `--json` printed."""
    job = Job.start(arguments, scratch)
    try:
        return (yield from follow(job, meanwhile))
    finally:
        # The steps were dropped unfinished, as when Slicer quits.
        while job.is_running():
            job.stop()
            time.sleep(POLL_SECONDS)


def follow(job: Job, meanwhile: Callable[[Status], object] = len) -> Steps[dict[str, Any]]:
    try:
        while job.is_running():
            meanwhile(status := Status(*(job.progress() or ("Starting", 0, 0)), waiting=True))
            yield status
    except Cancelled:
        job.stop()
        while job.is_running():
            yield Status("Stopping", waiting=True)
        raise
    return job.result()
