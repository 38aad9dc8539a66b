"""The child process: python child.py JOB_FOLDER attached|detached, with the arguments in the job's folder.

It talks to Slicer through files in that folder, so that a detached job can be found again after a restart.
"""

import _thread
import json
import os
import shutil
import signal
import sys
import sysconfig
import threading
import time
import traceback
from pathlib import Path

ARGUMENTS, LOG, RESULT, EXIT_CODE, PROCESS_ID, STOP = "arguments.json", "log.txt", "result.json", "exit", "pid", "stop"
PRIVATE_PACKAGES = Path(sysconfig.get_path("purelib"), "ctdenoise-private")
"""Packages that only the child sees, because Slicer needs other versions of them."""
GRACE_SECONDS = 2


def run_command_line(arguments: list[str]) -> int:
    # The launcher points this at Slicer's ITK plug-ins, which crash pip's ITK.
    os.environ.pop("ITK_AUTOLOAD_PATH", None)
    sys.path[0:1] = [str(Path(__file__).parents[1]), str(PRIVATE_PACKAGES)]
    from ctdenoise.cli.main import main

    return main(arguments)


def run_job(folder: Path, *, attached: bool) -> int:
    (folder / PROCESS_ID).write_text(str(os.getpid()))
    # A Slicer started in a shell's background ignores the signal by which we stop, and so would we.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if attached:
        # A private copy: on Windows, a blocked read of stdin itself stalls the loading of libraries.
        lifeline = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=_exit_with_parent, args=(lifeline, folder), daemon=True).start()
    threading.Thread(target=_watch_for_stop, args=(folder,), daemon=True).start()
    try:
        code = run_command_line(json.loads((folder / ARGUMENTS).read_bytes()))
    except SystemExit as exit_request:
        code = int(exit_request.code or 0)
    except BaseException:
        traceback.print_exc()
        code = 1
    sys.stdout.flush()
    (folder / EXIT_CODE).write_text(str(code))
    return code


def _watch_for_stop(folder: Path) -> None:
    """Killing the launcher would leave this process running, so it stops itself."""
    while not (folder / STOP).exists():
        (folder / PROCESS_ID).touch()  # The heartbeat of a detached job.
        time.sleep(0.1)
    _thread.interrupt_main()
    time.sleep(GRACE_SECONDS)
    print("ctdenoise: error: stopped before the end.", file=sys.stderr, flush=True)
    (folder / EXIT_CODE).write_text("1")
    os._exit(1)


def _exit_with_parent(lifeline: int, folder: Path) -> None:
    """The pipe closes when Slicer exits or crashes, and then nobody else will remove the copy of the scan."""
    os.read(lifeline, 1)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    if sys.argv[1] == "--":
        sys.exit(run_command_line(sys.argv[2:]))
    status = run_job(Path(sys.argv[1]), attached=sys.argv[2] == "attached")
    sys.stderr.flush()
    os._exit(status)  # Unloading torch would keep the user waiting.
