"""Sheets of labelled slices, for the eye."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ctdenoise.quality.windows import WINDOWS, Window

_CAPTION_HEIGHT = 26
_GAP = 4


def save_sheet(rows: Sequence[Sequence[tuple[str, NDArray]]], path: Path) -> None:
    """Lay out captioned grey or RGB images, with values from 0 to 1, in a grid."""
    width = max(image.shape[1] for row in rows for _, image in row) + _GAP
    heights = [max(len(image) for _, image in row) + _CAPTION_HEIGHT for row in rows]
    sheet = Image.new("RGB", (width * max(map(len, rows)) - _GAP, sum(heights)), "#202020")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for row, top in zip(rows, np.cumsum([0, *heights]).tolist(), strict=False):
        for column, (caption, image) in enumerate(row):
            draw.text((column * width + _GAP, top + _GAP), caption, font=font)
            sheet.paste(Image.fromarray(np.rint(image * 255).astype(np.uint8)), (column * width, top + _CAPTION_HEIGHT))
    sheet.save(path)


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
