"""The scans under a folder, and where each one's result goes."""

import hashlib
import os
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from ctdenoise.errors import InputError
from ctdenoise.io.dicom.files import files_under, series_of
from ctdenoise.io.formats import volume_ending


@dataclass
class BatchCase:
    place: Path
    """Relative to the batch's folder: a volume file, or a series' folder and then its own name."""
    files: list[Path] = field(default_factory=list)


def find_cases(folder: Path, *, leaving_out: Path) -> list[BatchCase]:
    """Only paths are kept, so that a large tree takes little memory."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. For one scan, use `ctdenoise denoise`.")
    volumes: list[BatchCase] = []
    series: dict[tuple[str, ...], list[Path]] = {}
    for parent, group in groupby(files_under(folder), key=lambda path: path.parent):
        if parent.resolve().is_relative_to(leaving_out.resolve()):
            continue
        paths = [path for path in group if not path.name.startswith("._")]  # macOS leaves such twins on foreign disks.
        volumes += [BatchCase(path.relative_to(folder), [path]) for path in paths if volume_ending(path)]
        for key, members in _series_in([path for path in paths if not volume_ending(path)]).items():
            series.setdefault(key, []).extend(members)
    parts = [(key, part) for key, members in series.items() for part in _separate_copies(members)]
    homes = [Path(os.path.commonpath([path.parent for path in part])).relative_to(folder) for _, part in parts]
    uses = Counter((home, key[0]) for home, (key, _) in zip(homes, parts, strict=True))
    cases = [
        BatchCase(home / (f"series-{key[0]}" + f"-{_short_hash(key)}" * (uses[home, key[0]] > 1)), part)
        for home, (key, part) in zip(homes, parts, strict=True)
    ]
    return sorted(volumes + cases, key=lambda case: case.place)


def _series_in(paths: list[Path]) -> dict[tuple[str, ...], list[Path]]:
    """A file that names no series may be a damaged slice, so it goes with its neighbours, whose reader will tell."""
    series: dict[tuple[str, ...], list[Path]] = {}
    unclaimed: list[Path] = []
    previous = None
    for path in paths:
        key = series_of(path)
        if key is None:
            unclaimed.append(path)
            series.get(previous or (), []).append(path)
        else:
            series.setdefault(key, []).extend([*unclaimed * (key != previous), path])
            previous, unclaimed = key, []
    return series or ({("0", str(paths[0].parent)): unclaimed} if unclaimed else {})


def _separate_copies(members: list[Path]) -> list[list[Path]]:
    """A series may be spread over folders. But those that hold the same instances are copies, each a case."""
    folders = [list(group) for _, group in groupby(members, key=lambda path: path.parent)]
    if len(folders) > 1 and _repeats_instances(members):
        return folders
    return [members]


def _repeats_instances(members: list[Path]) -> bool:
    homes: dict[object, Path] = {}
    for path in members:
        instance = series_of(path, keywords=("SOPInstanceUID",))
        if instance and homes.setdefault(instance, path.parent) != path.parent:
            return True
    return False


def _short_hash(key: tuple[str, ...]) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:6]
