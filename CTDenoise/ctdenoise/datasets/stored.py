"""A case's volumes on disk, and patches cut from them. It needs only numpy."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ctdenoise.datasets import layout
from ctdenoise.datasets.layout import CaseRecord
from ctdenoise.errors import InputError
from ctdenoise.geometry import Geometry
from ctdenoise.neighbours import drop_neighbours, find_neighbours
from ctdenoise.quality.patches import stride


@dataclass(frozen=True)
class StoredCase:
    record: CaseRecord
    folder: Path
    patch: int

    @property
    def geometry(self) -> Geometry:
        return Geometry(np.array(self.record.affine))

    @cached_property
    def slabs(self) -> NDArray[np.intp]:
        return find_neighbours(self.positions_mm)

    @property
    def positions_mm(self) -> NDArray:
        return self.geometry.slice_positions(len(self.load(layout.NOISY)))

    def load(self, name: str) -> NDArray:
        """Mapped afresh each time, so that pages once read do not pile up in this process."""
        try:
            return np.asarray(np.load(self.folder / name, mmap_mode="r"))
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"{self.folder / name} is missing or damaged. Run `ctdenoise pairs` again.") from error

    def read_squares(self, name: str, places: NDArray, size: int) -> NDArray:
        """At each (slice, top, left). Reading their rows takes a fraction of the time of mapping their pages."""
        offset, dtype, (_, rows, columns) = self._layouts[name]
        squares, band = np.empty((len(places), size, size), dtype), np.empty((size, columns), dtype)
        with (self.folder / name).open("rb", buffering=0) as file:
            for square, (index, top, left) in zip(squares, places.tolist(), strict=True):
                file.seek(offset + (index * rows + top) * columns * dtype.itemsize)
                if file.readinto(band.data) != band.nbytes:
                    raise InputError(f"{self.folder / name} was cut short during the training.")
                square[...] = band[:, left : left + size]
        return squares

    @cached_property
    def _layouts(self) -> dict[str, tuple[int, np.dtype, tuple[int, ...]]]:
        volumes = {name: self.load(name) for name in (layout.NOISY, layout.CLEAN)}
        return {
            name: ((self.folder / name).stat().st_size - volume.nbytes, volume.dtype, volume.shape)
            for name, volume in volumes.items()
        }

    def corners(self, size: int) -> tuple[NDArray[np.int16], int]:
        """The (slice, top, left) of each square of accepted patches that holds this size, and the pixels to spare."""
        step = stride(self.patch)
        span = max(-((self.patch - size) // step), 0) + 1
        accepted = self.load(layout.ACCEPTED)
        if min(accepted.shape[1:]) < span:
            return np.empty((0, 3), np.int16), 0
        whole = sliding_window_view(accepted, (span, span), axis=(1, 2)).all(axis=(3, 4))
        return (np.argwhere(whole) * (1, step, step)).astype(np.int16), self.patch + (span - 1) * step - size


def open_dataset(dataset: Path) -> list[StoredCase]:
    index = layout.read_index(dataset)
    patch = index["settings"]["selection"]["patch"]
    return [StoredCase(record, layout.case_folder(dataset, record.case), patch) for record in index["cases"]]


def store_case(folder: Path, record: CaseRecord, arrays: dict[str, NDArray]) -> None:
    for name, array in arrays.items():
        np.save(folder / name, np.ascontiguousarray(array))
    (folder / layout.CASE_RECORD).write_text(json.dumps(asdict(record), indent=1))


class StoredPairs:
    """Draws evenly from all the accepted patches of some cases."""

    def __init__(self, cases: Sequence[StoredCase], size: int, *, neighbours: bool = False) -> None:
        self._cases, self._depth = cases, 3 if neighbours else 1
        self._corners = [case.corners(size) for case in cases]
        self._starts = np.cumsum([0, *(len(corners) for corners, _ in self._corners)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def draw(self, count: int, size: int, rng: np.random.Generator) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        chosen, jitter = rng.integers(len(self), size=count), rng.random((count, 2))
        owners = np.searchsorted(self._starts, chosen, side="right") - 1
        noisy, clean = (np.empty((count, depth, size, size), np.float32) for depth in (self._depth, 1))
        for owner in np.unique(owners):
            (corners, spare), mine = self._corners[owner], owners == owner
            places = corners[chosen[mine] - self._starts[owner]].astype(np.intp)
            places[:, 1:] += (jitter[mine] * (spare + 1)).astype(np.intp)
            case = self._cases[owner]
            clean[mine, 0] = case.read_squares(layout.CLEAN, places, size)
            for channel, slices in enumerate(case.slabs[places[:, 0], : self._depth].T):
                noisy[mine, channel] = case.read_squares(layout.NOISY, np.c_[slices, places[:, 1:]], size)
        if self._depth > 1:
            drop_neighbours(noisy, rng)
        # What is left of the difference in mean HU between two scans must not be learnt.
        clean += (noisy[:, :1] - clean).mean(axis=(2, 3), keepdims=True)
        mirrored = rng.random(count) < 0.5
        noisy[mirrored], clean[mirrored] = noisy[mirrored, ..., ::-1], clean[mirrored, ..., ::-1]
        return noisy, clean
