"""The `ctdenoise` command. Commands import what they need when run, so that `--help` is instant."""

import atexit
import gc
import json
import os
import re
import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout

from ctdenoise.cli import (
    batch,
    compare,
    contrast,
    demo,
    denoise,
    evaluate,
    export,
    models,
    pairs,
    practice,
    qa,
    register,
    send,
    simulate,
    study,
    train,
)
from ctdenoise.cli.options import Outcome
from ctdenoise.cli.reporting import ProgressBars, json_lines
from ctdenoise.errors import InputError
from ctdenoise.progress import silent
from ctdenoise.version import __version__

_COMMANDS = (
    demo,
    denoise,
    batch,
    contrast,
    evaluate,
    qa,
    simulate,
    practice,
    register,
    pairs,
    train,
    compare,
    study,
    models,
    send,
    export,
)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="ctdenoise", description="Remove noise from low-dose CT.")
    parser.add_argument("--version", action="version", version=f"ctdenoise {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in _COMMANDS:
        command.register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 on success, 2 on bad input and 1 on any other failure."""
    arguments = build_parser().parse_args(_join_negative_lists(sys.argv[1:] if argv is None else argv))
    # torch makes a million objects that never die; searching them for garbage costs half a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        outcome = _run(arguments)
    except (InputError, OSError, MemoryError, FloatingPointError) as error:
        print(f"ctdenoise: error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("ctdenoise: error: stopped before the end.", file=sys.stderr)
        return 1
    if os.environ.get("TORCHELASTIC_RUN_ID") and os.environ.get("RANK") != "0":
        return outcome.exit_code  # Under torchrun, the first process speaks for all.
    # A redirected stdout on Windows cannot encode every path.
    encoding = sys.stdout.encoding or "utf-8"
    text = json.dumps(outcome.fields) if arguments.json else outcome.text
    print(text.encode(encoding, "backslashreplace").decode(encoding))
    return outcome.exit_code


def _join_negative_lists(words: Sequence[str]) -> list[str]:
    """argparse takes the value in `--center -50,20,10` for an option."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1].startswith("--") and re.match(r"-[\d.]+,", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _run(arguments: Namespace) -> Outcome:
    with ProgressBars() as bars, redirect_stdout(sys.stderr), warnings.catch_warnings():
        # pydicom warns of each small fault in a header, which we tolerate by design.
        warnings.filterwarnings("ignore", module="pydicom")
        outcome: Outcome = arguments.run(
            arguments, {"bar": bars, "json": json_lines, "none": silent}[arguments.progress]
        )
    return outcome
