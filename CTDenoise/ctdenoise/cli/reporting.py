"""Printing: progress as bars for people or JSON lines for programs, and plain tables."""

import json
import sys
from collections.abc import Sequence
from typing import Any, Self


class ProgressBars:
    """One bar a stage, with the time left."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._stage = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if not total:
            self.__exit__()
            print(f"{stage}...", file=sys.stderr, flush=True)
            return
        if stage != self._stage or done < self._bar.n:
            self.__exit__()
            self._stage = stage
            self._bar = tqdm(
                desc=stage,
                total=total,
                initial=done,
                mininterval=0.1 if sys.stderr.isatty() else 10,
                bar_format="{desc}: {percentage:3.0f}%|{bar}| {n}/{total}, {remaining} left",
            )
        self._bar.update(done - self._bar.n)
        if done == total:
            self.__exit__()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar, self._stage = None, ""


def json_lines(stage: str, done: int, total: int) -> None:
    print(json.dumps({"stage": stage, "done": done, "total": total}), file=sys.stderr, flush=True)


def text_table(rows: Sequence[Sequence[object]]) -> str:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, map(str, row), widths)).rstrip() for row in rows)
