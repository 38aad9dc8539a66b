"""Telling whether a job's inputs and settings are still those of a finished output."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path


def fingerprint(files: Iterable[Path], settings: object) -> str:
    """By the files' names, sizes and times, since reading them would take as long as the job. It reveals no path."""
    stamps = [(path.name, (status := path.stat()).st_size, status.st_mtime_ns) for path in files]
    return hashlib.sha256(json.dumps([stamps, settings], sort_keys=True).encode()).hexdigest()
