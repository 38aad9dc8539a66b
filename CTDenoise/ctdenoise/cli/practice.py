"""`ctdenoise practice`."""

from argparse import Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command, add_output, add_reading, read_scan_option
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    parser = add_command(commands, "practice", run)
    parser.add_argument("scan", type=Path, nargs="?", metavar="SCAN", help="default: a generated chest")
    add_reading(parser)
    add_output(parser)
    parser.add_argument("--dose", type=float, default=0.06, metavar="FRACTION", help="default: 0.06")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Make a simulated pair to practise on: a second breath of a scan, with low-dose noise."""
    from ctdenoise.workflows.practice import COHORT, write_practice_pair

    scan, folder = read_scan_option(arguments, progress) if arguments.scan else None, arguments.output
    write_practice_pair(
        scan, folder, dose=arguments.dose, seed=arguments.seed, overwrite=arguments.overwrite, progress=progress
    )
    return Outcome(
        {"output": str(folder), "cohort": str(folder / COHORT), "simulated": True},
        f"Wrote a simulated pair, its true landmarks and {folder / COHORT}.",
    )
