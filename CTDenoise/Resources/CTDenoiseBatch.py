"""The command line inside Slicer, with the same options and exit codes.

    Slicer --no-main-window --python-script CTDenoiseBatch.py -- denoise SCAN -o OUT

`install` in place of a command installs the base libraries without asking; `install PACKAGE...` adds optional ones.
"""

import subprocess
import sys
import tempfile
import traceback
from pathlib import Path


def run(arguments: list[str]) -> int:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from CTDenoiseSlicer.compatibility import why_unsupported

    if message := why_unsupported():
        print(message, file=sys.stderr)
        return 2
    from CTDenoiseSlicer import child, installer, jobs, tasks

    if arguments[:1] == ["install"]:
        tasks.finish(installer.ensure_engine(*arguments[1:], ask=False))
        return 0
    if missing := installer.missing_requirements():
        print(f"Not installed: {', '.join(missing)}. Run this script once with the command `install`.", file=sys.stderr)
        return 2
    # On Windows the child cannot inherit a console from Slicer, so its output is passed on.
    with tempfile.TemporaryFile() as output:
        with jobs.start_python(
            [child.__file__, "--", *arguments], stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        ) as process:
            for chunk in iter(process.stderr.read1, b""):  # type: ignore[union-attr]
                print(chunk.decode(errors="replace"), end="", file=sys.stderr, flush=True)
        output.seek(0)
        print(output.read().decode(errors="replace"), end="", flush=True)
    return process.returncode if process.returncode in (0, 2) else 1


if __name__ == "__main__":
    # Slicer keeps running after a script ends, even after an exception.
    try:
        code = run(sys.argv[2:] if sys.argv[1:2] == ["--"] else sys.argv[1:])
    except BaseException:
        traceback.print_exc()
        code = 1
    sys.exit(code)
