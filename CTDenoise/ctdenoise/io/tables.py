"""Text files that users type, and CSV files for their spreadsheets."""

import csv
from collections.abc import Iterable
from pathlib import Path

from ctdenoise.errors import InputError
from ctdenoise.output import staged_file

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(rows: Iterable[Iterable[object]], path: Path) -> None:
    """The byte-order mark makes Excel read UTF-8."""
    with staged_file(path) as staged, staged.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows(map(_as_text, row) for row in rows)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8).") from error


def _as_text(cell: object) -> object:
    """Keep a spreadsheet from running a user's label as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell


def unescaped(cell: str) -> str:
    """The label that `write_csv` was given."""
    return cell[1:] if cell.startswith("'") and cell[1:].lstrip(" ").startswith(_FORMULA_STARTS) else cell
