"""Running the command line in a child process. Nothing here blocks or needs Qt: callers poll."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from CTDenoiseSlicer import child

_SILENCE_SECONDS = 60
_MOST_MISSED_POLLS = 75
_LOG_TAIL_BYTES = 8000
_REPORTING = ("--json", "--progress=json")
_ERROR_PREFIX = "ctdenoise: error: "


class JobFailed(Exception):
    def __init__(self, message: str, log: str) -> None:
        super().__init__(message)
        self.log = log


def python_command() -> list[str]:
    """Inside Slicer, the launcher sets up the libraries that its Python needs."""
    return [shutil.which("PythonSlicer") or sys.executable]


def start_python(arguments: Sequence[object], *, detached: bool = False, **streams: Any) -> "subprocess.Popen[bytes]":
    if sys.platform == "win32":
        streams["creationflags"] = subprocess.CREATE_NO_WINDOW | (subprocess.CREATE_NEW_PROCESS_GROUP * detached)
    return subprocess.Popen(
        [*python_command(), *map(str, arguments)],
        env={**os.environ, "PYTHONIOENCODING": "utf-8"},
        start_new_session=detached,
        **streams,
    )


class Job:
    """A command and its folder. `Job(folder)` finds a detached job again."""

    def __init__(self, folder: Path, process: "subprocess.Popen[bytes] | None" = None) -> None:
        self.folder = folder
        self._process = process
        self._stop_time: float | None = None
        self._missed_polls = 0

    @classmethod
    def start(cls, arguments: Sequence[object], folder: Path, *, detached: bool = False) -> "Job":
        """An attached job ends with Slicer, and then removes its folder; a detached one runs on."""
        folder.mkdir(parents=True, exist_ok=True)
        for name in (child.EXIT_CODE, child.STOP):
            (folder / name).unlink(missing_ok=True)
        (folder / child.PROCESS_ID).write_text("")
        (folder / child.ARGUMENTS).write_text(json.dumps([*map(str, arguments), *_REPORTING]))
        with (folder / child.RESULT).open("wb") as result, (folder / child.LOG).open("wb") as log:
            process = start_python(
                [child.__file__, folder, "detached" if detached else "attached"],
                detached=detached,
                stdin=subprocess.DEVNULL if detached else subprocess.PIPE,
                stdout=result,
                stderr=log,
            )
        return cls(folder, process)

    def arguments(self) -> list[str]:
        """Those that it was started with."""
        return list(json.loads((self.folder / child.ARGUMENTS).read_bytes()))[: -len(_REPORTING)]

    def has_heartbeat(self) -> bool:
        heartbeat = self.folder / child.PROCESS_ID
        is_recent = heartbeat.exists() and time.time() - heartbeat.stat().st_mtime < _SILENCE_SECONDS
        return is_recent and not self._read(child.EXIT_CODE)

    def is_running(self) -> bool:
        if self._process is None:
            # When the computer wakes from sleep, the last beat is old and the next about to come.
            self._missed_polls = 0 if self.has_heartbeat() else self._missed_polls + 1
            return not self._read(child.EXIT_CODE) and self._missed_polls < _MOST_MISSED_POLLS
        if self._process.poll() is not None:
            (self.folder / child.PROCESS_ID).unlink(missing_ok=True)
            if self._process.stdin:
                self._process.stdin.close()
            return False
        if self._stop_time and time.monotonic() - self._stop_time > child.GRACE_SECONDS + 1:
            # A library that holds the GIL keeps the child from stopping itself.
            with suppress(OSError):
                os.kill(int(self._read(child.PROCESS_ID) or self._process.pid), signal.SIGTERM)
        return True

    def stop(self) -> None:
        self._stop_time = self._stop_time or time.monotonic()
        (self.folder / child.STOP).touch()

    def progress(self) -> tuple[str, int, int] | None:
        """The latest stage, items done and items in all."""
        for line in reversed(self._read(child.LOG).splitlines()):
            with suppress(ValueError, KeyError, TypeError):
                report = json.loads(line)
                return report["stage"], report["done"], report["total"]
        return None

    def result(self) -> dict[str, Any]:
        """What the ended command printed. One in which only some cases failed has a result too."""
        code = self._read(child.EXIT_CODE)
        if code and (printed := (self.folder / child.RESULT).read_bytes().strip()):
            return dict(json.loads(printed.splitlines()[-1]))
        log = "\n".join(line for line in self._read(child.LOG).splitlines() if not line.startswith('{"stage"'))
        if _ERROR_PREFIX in log:
            raise JobFailed(log.rpartition(_ERROR_PREFIX)[2], log)
        if code:
            raise JobFailed(f"The engine failed: {log.splitlines()[-1] if log else 'it gave no reason'}", log)
        raise JobFailed("The engine crashed or was killed, perhaps for lack of memory.", log)

    def _read(self, name: str) -> str:
        try:
            with (self.folder / name).open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES, 0))
                return file.read().decode(errors="replace")
        except FileNotFoundError:
            return ""
