"""The cohort file: a CSV list of cases, as spreadsheets save it. It needs only the standard library."""

import csv
import difflib
import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ctdenoise.errors import InputError
from ctdenoise.io.tables import read_text, unescaped, write_csv

ACCEPT, REJECT = "accept", "reject"
SCAN_COLUMNS = ("normal", "low", "series_normal", "series_low")
_REQUIRED = ("case", "normal", "low")
_PATHS = ("normal", "low", "nodules", "exclude")
_DLPS = ("dlp_normal", "dlp_low")
_LARGEST_FILE = 2**24


@dataclass(frozen=True)
class Case:
    case: str
    """The user's own label."""
    normal: Path | None = None
    low: Path | None = None
    source: str = ""
    patient: str = ""
    dlp_normal: float | Path | None = None
    """mGy·cm, or a dose report."""
    dlp_low: float | Path | None = None
    nodules: Path | None = None
    series_normal: str = ""
    series_low: str = ""
    review: str = ""
    """`accept` overrides the automatic checks; `reject` leaves the case out."""
    exclude: Path | None = None
    """Markups with ROIs on the normal-dose scan that are not trained on."""
    other: dict[str, str] = field(default_factory=dict, compare=False)
    """The user's own columns, which saving keeps."""

    @property
    def patient_label(self) -> str:
        return self.patient or self.case


COLUMNS = [each.name for each in fields(Case) if each.name != "other"]


def read_cohort(path: Path, *, may_be_empty: bool = False) -> list[Case]:
    if path.is_file() and path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path} is larger than the limit of {_LARGEST_FILE // 2**20} MB for a cohort file.")
    header, rows = _table(read_text(path), path)
    cases: dict[str, Case] = {}
    for number, cells in rows:
        try:
            _admit(_case(header, cells, path.parent), cases)
        except InputError as error:
            raise InputError(f"{path}, row {number}: {error}") from error
    if not (cases or may_be_empty):
        raise InputError(f"{path} lists no case.")
    return list(cases.values())


def write_cohort(cases: Sequence[Case], path: Path) -> None:
    """Refuses what could not be read back."""
    admitted: dict[str, Case] = {}
    for case in cases:
        _admit(case, admitted)
    used = [name for name in COLUMNS if name in _REQUIRED or any(getattr(case, name) for case in cases)]
    others = list(dict.fromkeys(name for case in cases for name in case.other))
    rows = [
        [
            *(cell_text(getattr(case, name), path.parent) for name in used),
            *(case.other.get(name, "") for name in others),
        ]
        for case in cases
    ]
    write_csv([used + others, *rows], path)


def cell_text(value: Any, folder: Path) -> str:
    if not isinstance(value, Path):
        return "" if value is None else str(value)
    try:
        return Path(os.path.relpath(value.resolve(), folder.resolve())).as_posix()
    except ValueError:  # On another Windows drive.
        return str(value)


def parse_cell(column: str, text: str, folder: Path) -> Any:
    text = unescaped(text.strip())
    if column in _PATHS:
        return _path(text, folder) if text else None
    if column in _DLPS:
        return _dlp(column, text, folder)
    if column == "review":
        review = text.casefold().removesuffix("ed")
        if review not in (ACCEPT, REJECT, ""):
            raise InputError(f"review is '{text}', and must be {ACCEPT}, {REJECT} or empty.")
        return review
    # A spreadsheet may show a series number as 2.0.
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text) if column.startswith("series") else text


def _table(text: str, path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header is the first row that names the required columns; a title may stand above it."""
    for delimiter in ",;\t|":
        try:
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
            rows = [(number, row) for number, row in enumerate(reader, start=1) if any(map(str.strip, row))]
        except csv.Error as error:
            raise InputError(f"{path}, row {reader.line_num}: {error}.") from error
        for index, (number, row) in enumerate(rows):
            names = [re.sub(r"[\s_-]+", "_", re.sub(r"[(\[].*", "", cell).strip().casefold()) for cell in row]
            if set(_REQUIRED) <= set(names):
                _check_header(names, f"{path}, row {number}")
                header = [name if name in COLUMNS else cell.strip() for name, cell in zip(names, row, strict=True)]
                return header, [each for each in rows[index + 1 :] if each[1] != row and not _is_remark(each[1])]
    raise InputError(f"{path} has no header row with the columns {', '.join(_REQUIRED)}.")


def _is_remark(row: list[str]) -> bool:
    return row[0].startswith("#") and not any(row[1:])


def _check_header(names: list[str], place: str) -> None:
    for name in names:
        if name in COLUMNS and names.count(name) > 1:
            raise InputError(f"{place}: the column '{name}' stands twice.")
        # An ignored `patient` column would put one patient on both sides of a split.
        if name not in COLUMNS and (meant := difflib.get_close_matches(name, set(COLUMNS) - set(names), 1, 0.8)):
            raise InputError(f"{place}: unknown column '{name}'. Call it '{meant[0]}', or something less like it.")


def _case(header: list[str], cells: list[str], folder: Path) -> Case:
    named = max(index for index, name in enumerate(header) if name) + 1
    if any(map(str.strip, cells[named:])):
        raise InputError("it has more cells than the header. Put quotes around a cell that holds the separator.")
    row = dict(zip(header, cells, strict=False))
    values = {name: parse_cell(name, row.get(name, ""), folder) for name in COLUMNS}
    return Case(**values, other={name: unescaped(row.get(name, "")) for name in header if name and name not in COLUMNS})


def _admit(case: Case, cases: dict[str, Case]) -> None:
    if not case.case or "\n" in case.case:
        raise InputError("the case needs a label of one line.")
    if not (case.normal or case.low):
        raise InputError(f"the case '{case.case}' names no scan.")
    if cases.setdefault(case.case.casefold(), case) is not case:
        raise InputError(f"the case '{case.case}' is listed twice.")


def _path(text: str, folder: Path) -> Path:
    # Windows' "Copy as path" adds the quotes.
    return folder / Path(text.strip('"').replace("\\", "/")).expanduser()


def _dlp(column: str, text: str, folder: Path) -> float | Path | None:
    if text.casefold() in ("", "-", "na", "n/a", "#n/a", "nan", "null", "none"):
        return None
    number = re.sub(r"(?i)mgy.?cm$|[\s'\u2019]", "", text)
    if not re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", number):
        if not _path(text, folder).is_file():
            raise InputError(f"{column} is '{text}', which is neither a number nor a dose report's file.")
        return _path(text, folder)
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", number):
        readings = f"{number.replace(',', '')} or {number.replace(',', '.')}"
        raise InputError(f"{column} is '{text}', which could be {readings}. Write one of those.")
    if "," in number and "." in number:
        number = number.replace(min(",.", key=number.index), "")
    try:
        value = float(number.replace(",", "."))
    except ValueError:
        value = 0
    if not 0 < value < 1e6:
        raise InputError(f"{column} is '{text}', and must be a number above 0.")
    return value
