"""Sheets of labelled slices, for the eye."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ctdenoise.quality.windows import WINDOWS, Window

Sheet = Sequence[Sequence[tuple[str, NDArray]]]
"""Rows of captioned grey or RGB images, with values from 0 to 1."""

_CAPTION_HEIGHT = 26
_GAP = 4


def save_sheet(rows: Sheet, path: Path) -> None:
    sheet_image(rows).save(path, compress_level=3)


def sheet_image(rows: Sheet) -> Image.Image:
    width = max(image.shape[1] for row in rows for _, image in row) + _GAP
    heights = [max(len(image) for _, image in row) + _CAPTION_HEIGHT for row in rows]
    sheet = Image.new("RGB", (width * max(map(len, rows)) - _GAP, sum(heights)), "#202020")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for row, top in zip(rows, np.cumsum([0, *heights]).tolist(), strict=False):
        for column, (caption, image) in enumerate(row):
            draw.text((column * width + _GAP, top + _GAP), caption, font=font)
            sheet.paste(Image.fromarray(np.rint(image * 255).astype(np.uint8)), (column * width, top + _CAPTION_HEIGHT))
    return sheet


def comparison_rows(before: NDArray, after: NDArray) -> list[list[tuple[str, NDArray]]]:
    """Before, after and what was removed, in each named window."""
    removed = np.subtract(before, after, dtype=np.float32)
    reach = max(float(np.ceil(np.percentile(np.abs(removed), 99.5) / 10) * 10), 10)
    spread = Window(-reach, reach)
    return [
        [
            (f"Before, {name} window {window}", window.scale(before)),
            ("After", window.scale(after)),
            (f"Removed, {spread}", spread.scale(removed)),
        ]
        for name, window in WINDOWS.items()
    ]


def checkerboard(first: NDArray, second: NDArray, *, square: int = 32) -> NDArray:
    rows, columns = np.ogrid[: len(first), : first.shape[1]]
    return np.where((rows // square + columns // square) % 2, second, first)


def colour_overlay(first: NDArray, second: NDArray) -> NDArray:
    """Grey where the two agree, magenta where the first is brighter, and green where the second is."""
    return np.stack([first, second, first], axis=-1)
