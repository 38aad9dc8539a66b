"""A report as one HTML file with its pictures inside, and its tables as CSV."""

import base64
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ctdenoise.extras import require
from ctdenoise.io.tables import write_csv
from ctdenoise.output import staged_file
from ctdenoise.quality.pictures import Sheet, sheet_image
from ctdenoise.version import __version__

REPORT = "report.html"


def require_reporting() -> None:
    for module in ("jinja2", "matplotlib"):
        require(module, package=module, purpose="Writing a report")


class Report:
    def __init__(self, title: str) -> None:
        self._title = title
        self._parts: list[dict[str, Any]] = []

    def heading(self, text: str) -> None:
        self._parts.append({"kind": "heading", "text": text})

    def text(self, text: str, *, warning: bool = False) -> None:
        self._parts.append({"kind": "text", "text": text, "warning": warning})

    def table(self, name: str, rows: Sequence[Sequence[object]]) -> None:
        """The first row is the header. `name` names its CSV file."""
        self._parts.append({"kind": "table", "name": name, "rows": [[_cell(each) for each in row] for row in rows]})

    def chart(self, figure: Any, caption: str) -> None:
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
        self._picture(buffer, caption)

    def sheet(self, rows: Sheet, caption: str) -> None:
        sheet_image(rows).save(buffer := io.BytesIO(), format="png")
        self._picture(buffer, caption)

    def write(self, folder: Path) -> Path:
        from jinja2 import Environment

        template = Environment(autoescape=True).from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
        for part in self._parts:
            if part["kind"] == "table":
                write_csv(part["rows"], folder / f"{re.sub(r'[^a-z0-9]+', '-', part['name'].lower())}.csv")
        with staged_file(folder / REPORT) as staged:
            staged.write_text(template.render(title=self._title, parts=self._parts, version=__version__), "utf-8")
        return folder / REPORT

    def _picture(self, png: io.BytesIO, caption: str) -> None:
        self._parts.append({"kind": "picture", "data": base64.b64encode(png.getvalue()).decode(), "text": caption})


def _cell(value: object) -> object:
    return "" if value is None else float(f"{value:.4g}") if isinstance(value, float) else value
