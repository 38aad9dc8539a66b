"""`ctdenoise register`."""

import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ctdenoise.cli.options import Commands, Outcome, add_command, add_leniency, add_output, read_scan_option
from ctdenoise.progress import Progress

if TYPE_CHECKING:
    from ctdenoise.quality.patches import Selection


def register(commands: Commands) -> None:
    parser = add_command(commands, "register", run)
    for name in ("normal", "low"):
        parser.add_argument(name, type=Path, metavar=name.upper(), help=f"the {name}-dose scan")
        parser.add_argument(f"--series-{name}", metavar="NUMBER_OR_UID", help="which series, where there are several")
    add_output(parser)
    parser.add_argument(
        "--landmarks",
        type=Path,
        nargs=2,
        default=(),
        metavar=("NORMAL_POINTS", "LOW_POINTS"),
        help="elastix point files or Slicer markups, to measure the error",
    )
    add_registration(parser)


def add_registration(parser: ArgumentParser) -> None:
    add_leniency(parser)
    parser.add_argument("--preset", choices=("default", "paper"), default="default", help="default: default")
    parser.add_argument(
        "--parameters",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="an elastix parameter file, in place of the preset's; once for each stage",
    )
    group = parser.add_argument_group("patch selection")
    group.add_argument("--patch", type=int, default=45, metavar="PIXELS", help="default: 45")
    group.add_argument("--ssim", type=float, default=0.4, help="keep patches above this (default: 0.4)")
    group.add_argument("--ssim-range", type=float, metavar="HU", help="the paper's plain SSIM, with this data range")
    group.add_argument(
        "--hu-tolerance", type=float, default=20, metavar="HU", help="the most that two means differ (default: 20)"
    )


def selection_option(arguments: Namespace) -> "Selection":
    from ctdenoise.quality.patches import Selection

    return Selection(arguments.patch, arguments.ssim, arguments.ssim_range, float(arguments.hu_tolerance))


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Register a low-dose scan to a normal-dose one, and measure the fit."""
    started = time.perf_counter()
    from ctdenoise.output import check_output
    from ctdenoise.registration.files import SHEET
    from ctdenoise.workflows.register import register_scans

    selection, folder = selection_option(arguments), arguments.output
    normal, low = (
        read_scan_option(arguments, progress, path, series=series)
        for path, series in ((arguments.normal, arguments.series_normal), (arguments.low, arguments.series_low))
    )
    check_output(folder, folder=True, overwrite=arguments.overwrite, inputs=(*normal.files, *low.files))
    result = register_scans(
        normal,
        low,
        preset=arguments.preset,
        parameter_files=arguments.parameters,
        selection=selection,
        landmarks=arguments.landmarks,
        progress=progress,
    )
    result.write(folder, overwrite=arguments.overwrite)
    report = result.report
    lines = [
        f"Registered{' a simulated scan' * report['simulated']}: {report['accepted_fraction']:.0%} of tissue patches "
        f"accepted, {report['folded_fraction']:.2%} folded. Look at {folder / SHEET}."
    ]
    if arguments.landmarks:
        lines.append(
            f"Mean landmark error: {report['landmark_error_mm']:.2f} mm, from {report['landmark_error_before_mm']:.2f}."
        )
    lines += [*(f"PROBLEM: {each}" for each in report["problems"]), *(f"Note: {each}" for each in report["notes"])]
    seconds = round(time.perf_counter() - started, 2)
    return Outcome({"output": str(folder), **report, "seconds": seconds}, "\n".join(lines))
