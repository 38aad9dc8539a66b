"""What several commands share: their options, and the shape of their result."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ctdenoise.models.catalog import DEFAULT_MODEL
from ctdenoise.progress import Progress

if TYPE_CHECKING:
    from ctdenoise.scan import Scan


class Outcome(NamedTuple):
    fields: dict[str, Any]
    """What `--json` prints."""
    text: str
    exit_code: int = 0


Run = Callable[[Namespace, Progress], Outcome]


class Commands(Protocol):
    def add_parser(self, name: str, **options: Any) -> ArgumentParser: ...


def add_command(commands: Commands, name: str, run: Run) -> ArgumentParser:
    """The function's docstring is the command's help."""
    parser = commands.add_parser(name, help=run.__doc__, description=run.__doc__, allow_abbrev=False)
    parser.set_defaults(run=run)
    reporting = parser.add_argument_group("reporting")
    reporting.add_argument("--json", action="store_true", help="print the result as one JSON object")
    reporting.add_argument(
        "--progress", choices=("bar", "json", "none"), default="bar", help="how progress goes to stderr (default: bar)"
    )
    return parser


def add_scan(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scan", type=Path, metavar="SCAN", help="a DICOM folder or file, or a NIfTI, NRRD or MetaImage file"
    )
    add_reading(parser)


def add_reading(parser: ArgumentParser) -> None:
    parser.add_argument("--series", metavar="NUMBER_OR_UID", help="which series, where a folder holds several")
    add_leniency(parser)


def add_leniency(parser: ArgumentParser) -> None:
    parser.add_argument("--allow-gaps", action="store_true", help="accept a DICOM series with missing slices")
    parser.add_argument("--assume-hu", action="store_true", help="accept values that do not look like HU")


def read_scan_option(
    arguments: Namespace, progress: Progress, path: Path | None = None, *, series: str | None = None
) -> "Scan":
    """The command's SCAN, or another that is read as leniently."""
    from ctdenoise.io.scans import read_scan

    return read_scan(
        path or arguments.scan,
        series=series if path else arguments.series,
        allow_gaps=arguments.allow_gaps,
        assume_hu=arguments.assume_hu,
        progress=progress,
    )


def add_output(parser: ArgumentParser, *, scan: bool = False, default: Path | None = None) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=default is None,
        default=default,
        metavar="OUT" if scan else "DIR",
        help="a .nii, .nii.gz, .nrrd or .mha file; anything else is a DICOM folder" if scan else "the folder to write",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("--model", default=DEFAULT_MODEL, metavar="NAME_OR_FILE", help="see `ctdenoise models list`")
    parser.add_argument(
        "--strength", type=float, metavar="0..1", help="how much to remove (default: the model's choice)"
    )
    parser.add_argument("--source", metavar="NAME", help="the scanner, for a model trained on several")
    add_device(parser)


def add_scheduler(parser: ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, whose workers see the same files")


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", choices=("auto", "cpu", "cuda", "mps"), default="auto", help="default: auto")
