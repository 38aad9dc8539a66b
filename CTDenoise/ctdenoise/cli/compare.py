"""`ctdenoise compare`."""

from argparse import Namespace
from pathlib import Path

from ctdenoise.cli.evaluate import add_window
from ctdenoise.cli.options import Commands, Outcome, add_command, add_device, add_output
from ctdenoise.cli.reporting import text_table
from ctdenoise.progress import Progress
from ctdenoise.quality.score_table import score_rows


def register(commands: Commands) -> None:
    parser = add_command(commands, "compare", run)
    parser.add_argument("dataset", type=Path, metavar="DATASET", help="made by `ctdenoise pairs`")
    add_output(parser)
    parser.add_argument("--model", action="append", required=True, metavar="NAME_OR_FILE", help="repeatable")
    parser.add_argument("--slices", type=int, default=8, metavar="N", help="of each case (default: 8; 0: all)")
    add_window(parser)
    add_device(parser)


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Score models on a dataset's held-out cases, and write their results to look at."""
    from ctdenoise.quality.windows import parse_window
    from ctdenoise.workflows.compare import compare_models

    window = parse_window(arguments.window)
    options = {name: getattr(arguments, name) for name in ("slices", "device", "overwrite")}
    rows = compare_models(
        arguments.dataset, arguments.model, arguments.output, window=window, progress=progress, **options
    )
    return Outcome(
        {"output": str(arguments.output), "window": list(window), "scores": rows},
        f"{text_table(score_rows(rows, 'case', 'method'))}\n"
        f"Mean and SD over slices, at strength 1, in the window {window}, at accepted patches.",
    )
