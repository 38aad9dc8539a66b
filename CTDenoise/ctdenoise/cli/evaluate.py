"""`ctdenoise evaluate`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctdenoise.cli.options import (
    Commands,
    Outcome,
    add_command,
    add_device,
    add_reading,
    read_scan_option,
)
from ctdenoise.cli.reporting import text_table
from ctdenoise.errors import InputError
from ctdenoise.progress import Progress
from ctdenoise.quality.score_table import SCORE_COLUMNS, score_rows

if TYPE_CHECKING:
    from ctdenoise.scan import Scan


def add_window(parser: ArgumentParser) -> None:
    parser.add_argument("--window", default="lung", metavar="lung|abdomen|LOW,HIGH", help="default: lung")


def register(commands: Commands) -> None:
    parser = add_command(commands, "evaluate", run)
    parser.add_argument("scans", type=Path, nargs="+", metavar="SCAN", help="several compare in one table")
    add_reading(parser)
    parser.add_argument("--reference", type=Path, metavar="SCAN", help="without it, only S3 is measured")
    parser.add_argument("--series-reference", metavar="NUMBER_OR_UID")
    add_window(parser)
    parser.add_argument(
        "--accepted", type=Path, metavar="DIR", help="only at the patches that `register` accepted there"
    )
    parser.add_argument(
        "--model", action="append", default=[], metavar="NAME_OR_FILE", help="also score its result; repeatable"
    )
    parser.add_argument("--strength", type=float, metavar="0..1", help="of each --model (default: its own choice)")
    add_device(parser)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write every slice's scores")
    parser.add_argument("--s3-map", type=Path, metavar="FILE.nrrd", help="write the first scan's sharpness map")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Score scans or models: PSNR, SSIM, RMSE and S3 sharpness."""
    from ctdenoise.io.scans import scan_files
    from ctdenoise.io.tables import write_csv
    from ctdenoise.output import check_output
    from ctdenoise.quality.windows import parse_window
    from ctdenoise.workflows.evaluate import accepted_masks, evaluate_scan

    window, reference = parse_window(arguments.window), None
    inputs = [file for path in (*arguments.scans, arguments.reference) if path for file in scan_files(path)]
    for output in filter(None, (arguments.csv, arguments.s3_map)):
        check_output(output, folder=False, overwrite=arguments.overwrite, inputs=inputs)
    if arguments.reference:
        reference = read_scan_option(arguments, progress, arguments.reference, series=arguments.series_reference)
    elif arguments.accepted:
        raise InputError("--accepted needs the normal-dose scan as --reference.")
    masks = accepted_masks(arguments.accepted, reference) if reference and arguments.accepted else None
    results = [
        {"name": name, **evaluate_scan(scan, reference, window=window, masks=masks, progress=progress)}
        for name, scan in _candidates(arguments, progress)
    ]
    own = evaluate_scan(reference, None, window=window, masks=masks, progress=progress) if reference else {}
    if arguments.csv:
        header = ["scan", "slice", *(f"{label} in {window}" for label, _ in SCORE_COLUMNS.values())]
        rows = [[each["name"], n, *row.values()] for each in results for n, row in enumerate(each["slices"], start=1)]
        write_csv([header, *rows], arguments.csv)
    table = score_rows([*results, *[{**own, "name": "(the reference)"}] * bool(own)], "name")
    caption = f"Mean and SD over slices, in the window {window}{', at accepted patches' * bool(masks)}."
    return Outcome({**results[0], "reference_s3": own.get("s3"), "scans": results}, f"{text_table(table)}\n{caption}")


def _candidates(arguments: Namespace, progress: Progress) -> Iterator[tuple[str, "Scan"]]:
    """One at a time, so that a long table takes no more memory."""
    from ctdenoise.io.formats import volume_ending
    from ctdenoise.io.scans import write_scan
    from ctdenoise.quality.windows import parse_window
    from ctdenoise.workflows.evaluate import sharpness_volume

    if arguments.s3_map and not volume_ending(arguments.s3_map):
        raise InputError("--s3-map takes a .nrrd, .nii.gz or .mha file.")
    for number, path in enumerate(arguments.scans):
        scan = read_scan_option(arguments, progress, path, series=arguments.series)
        yield str(path), scan
        if arguments.s3_map and not number:
            write_scan(sharpness_volume(scan, parse_window(arguments.window)), arguments.s3_map, overwrite=True)
        for model in arguments.model:
            from ctdenoise.api import denoise

            options: dict[str, Any] = {"model": model, "strength": arguments.strength, "device": arguments.device}
            yield f"{path} + {model}", denoise(scan, **options, assume_hu=True, progress=progress)
