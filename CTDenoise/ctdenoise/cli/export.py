"""`ctdenoise export`, with which Slicer writes what it shows."""

import json
from argparse import Namespace
from pathlib import Path

from ctdenoise.cli.options import Commands, Outcome, add_command, add_output
from ctdenoise.errors import InputError
from ctdenoise.progress import Progress


def register(commands: Commands) -> None:
    parser = add_command(commands, "export", run)
    parser.add_argument("volume", type=Path, metavar="VOLUME")
    parser.add_argument("--series", metavar="NUMBER_OR_UID", help="which series, where a folder holds several")
    add_output(parser, scan=True)
    parser.add_argument("--original", type=Path, metavar="VOLUME", help="the volume before it was denoised")
    parser.add_argument("--source-files", type=Path, metavar="FILE", help="a JSON list of the original's own files")


def run(arguments: Namespace, progress: Progress) -> Outcome:
    """Write a volume in another format, or as a series derived from its DICOM source (used by the Slicer module)."""
    from dataclasses import replace

    from ctdenoise.io.scans import read_scan, write_scan
    from ctdenoise.workflows.export import attach_dicom_source

    scan = read_scan(arguments.volume, series=arguments.series, assume_hu=True, progress=progress)
    files = list(map(Path, json.loads(arguments.source_files.read_bytes()))) if arguments.source_files else []
    if arguments.original:
        if not files:
            raise InputError("--original needs --source-files.")
        scan = attach_dicom_source(scan, read_scan(arguments.original, assume_hu=True), files, progress=progress)
    scan = replace(scan, files=(*scan.files, *files))
    output = write_scan(scan, arguments.output, overwrite=arguments.overwrite, progress=progress)
    return Outcome({"output": str(output)}, f"Wrote {output}.")
