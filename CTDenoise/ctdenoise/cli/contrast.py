"""`ctdenoise contrast`."""

from argparse import Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command, add_scan, read_scan_option
from ctdenoise.cli.reporting import text_table
from ctdenoise.progress import Progress


def point(text: str) -> tuple[float, float, float]:
    x, y, z = map(float, text.split(","))
    return x, y, z


def register(commands: Commands) -> None:
    parser = add_command(commands, "contrast", run)
    add_scan(parser)
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--center", type=point, metavar="X,Y,Z", help="the nodule's centre, in LPS mm")
    where.add_argument(
        "--markups",
        type=Path,
        action="append",
        metavar="FILE.mrk.json",
        help="lines or a centre from Slicer; repeatable",
    )
    parser.add_argument("--radius", type=float, default=10, metavar="MM", help="each line's length (default: 10)")
    parser.add_argument("--lines", type=int, default=8, metavar="N", help="how many radial lines (default: 8)")


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Measure a nodule's Michelson contrast."""
    from ctdenoise.quality.contrast_table import SUMMARY, contrast_rows
    from ctdenoise.workflows.contrast import nodule_contrast

    (result,) = nodule_contrast(
        [read_scan_option(arguments, progress)],
        center=arguments.center,
        markups=arguments.markups or (),
        radius=arguments.radius,
        lines=arguments.lines,
    )
    lines = [
        {key: getattr(line, key) for key in ("michelson", "hu_difference", "leaves_volume")} for line in result.lines
    ]
    fields = {key: getattr(result, key) for key in SUMMARY}
    return Outcome({**fields, "lines": lines}, text_table(contrast_rows(["Value"], [result])))
