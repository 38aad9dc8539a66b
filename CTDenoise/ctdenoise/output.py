"""Outputs that appear whole or not at all, and never in place of an input."""

import json
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from ctdenoise.errors import InputError

STAGING_SUFFIX = ".ctdenoise-partial"


def check_output(path: Path, *, folder: bool, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that would cost the user a file. An empty folder counts as free."""
    existing = next(each for each in (path, *path.absolute().parents) if each.exists())
    if existing != path:
        if not existing.is_dir():
            raise InputError(f"Cannot write {path}: {existing} is a file, not a folder.")
        return
    for source in inputs:
        if any(path.samefile(each) for each in (source, *source.resolve().parents)):
            raise InputError(f"{path} is or holds the input, which is never overwritten. Choose another output.")
    if path.is_dir() != folder:
        raise InputError(f"{path} already exists and is not a {'folder' if folder else 'file'}. Choose another output.")
    if not overwrite and (not folder or any(path.iterdir())):
        raise InputError(f"{path} already exists. Pass --overwrite to replace it.")


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """Yield a path to write. It, and any sidecar written beside it, moves into place if the block succeeds."""
    with _staging(path.absolute().parent) as staging:
        yield staging / path.name
        for written in sorted(staging.iterdir(), key=lambda each: each.name == path.name):
            written.replace(path.with_name(written.name))


@contextmanager
def staged_folder(path: Path, *, replaces: str | None = None) -> Iterator[Path]:
    """Yield a folder to fill, which becomes `path` if the block succeeds.

    In a folder that exists, only entries of the same name or matching the pattern `replaces` give way:
    whatever else the user keeps there stays.
    """
    exists = path.is_dir()
    with _staging(path if exists else path.absolute().parent) as staging:
        new, old = staging / "new", staging / "old"
        new.mkdir()
        yield new
        if not exists:
            new.rename(path)
            return
        old.mkdir()
        arriving = list(new.iterdir())
        leaving = {path / each.name for each in arriving} | set(path.glob(replaces) if replaces else ()) - {staging}
        _move_all(
            [(each, old / each.name) for each in leaving if each.exists()]
            + [(each, path / each.name) for each in arriving]
        )


def numbered_names(name: str) -> Iterator[str]:
    """The name, then name-2, name-3 and so on, from which to take the first that is free."""
    return chain([name], (f"{name}-{number}" for number in count(2)))


def write_json(content: object, path: Path) -> None:
    with staged_file(path) as staged:
        staged.write_text(json.dumps(content, indent=1))


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or none: on Windows one fails when a viewer has the file open."""
    made = []
    try:
        for source, target in moves:
            source.rename(target)
            made.append((source, target))
    except BaseException:
        for source, target in reversed(made):
            target.rename(source)
        raise


@contextmanager
def _staging(parent: Path) -> Iterator[Path]:
    """A scratch folder on the output's own volume, so that moving out of it is atomic."""
    staging = parent / f".{uuid.uuid4().hex[:8]}{STAGING_SUFFIX}"
    try:
        staging.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot write in {parent}: {error.strerror}.") from error
    try:
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)
