"""A sparse matrix on disk, written and read in bands of rows. SciPy does the arithmetic."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array

from jaxvec._io import files, threads
from jaxvec._io.arrays import page_out

BAND = 2**20  # Cells in a band: enough to hide Python's overhead, few enough for the cache.
_FILES = {"starts.i64": "<i8", "columns.i32": "<i4", "values.f64": "<f8"}

Each = TypeVar("Each")


class Cells(NamedTuple):
    """The arrays of a CSR matrix with `width` columns, memory-mapped. Columns are in order."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    width: int

    @classmethod
    def open(cls, folder: Path, height: int, width: int) -> "Cells":
        """Raises OSError or ValueError unless the folder holds whole matrices of this shape."""
        starts, columns, values = (np.memmap(folder / n, t, "r") for n, t in _FILES.items())
        if not starts[-1] == len(columns) == len(values) or (len(starts) - 1) % height:
            raise ValueError(f"{folder} is incomplete")
        return cls(starts, columns, values, width)

    def rows(self, low: int, high: int) -> csr_array:
        """A copy of these rows. The process then holds none of the files' pages."""
        starts = np.array(self.starts[low : high + 1])
        values, columns = (np.array(x[starts[0] : starts[-1]]) for x in (self.values, self.columns))
        for mapped in self.starts, self.columns, self.values:
            page_out(mapped)
        return from_parts(values, columns, starts - starts[0], self.width)

    def each_band(
        self, function: Callable[[int, csr_array], Each], workers: int | None = None
    ) -> Iterator[Each]:
        """`function(first row, band)` for all bands in order, run in parallel."""

        def run(band: tuple[int, int]) -> Each:
            return function(band[0], self.rows(*band))

        return threads.mapped(run, bands(self.starts, max(BAND, self.width)), workers)


def from_parts(
    values: np.ndarray, columns: np.ndarray, starts: np.ndarray, width: int
) -> csr_array:
    """With 64-bit `starts`, SciPy would copy `columns` to that width."""
    narrow = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    return csr_array((values, columns, narrow), (len(starts) - 1, width))


def bands(starts: np.ndarray, size: int) -> Iterator[tuple[int, int]]:
    """Ranges that cover all rows. Each is a single row, or has at most `size` entries."""
    cuts = [0]
    while cuts[-1] < len(starts) - 1:
        fitting = int(np.searchsorted(starts, int(starts[cuts[-1]]) + size, side="right")) - 1
        cuts.append(max(fitting, cuts[-1] + 1))
    return pairwise(cuts)


def total(part: Callable[[int], csr_array], indices: Sequence[int]) -> csr_array:
    """Σ part(index), added as a balanced tree, so that few parts are in memory at once."""
    if len(indices) == 1:
        return part(indices[0])
    half = len(indices) // 2
    return total(part, indices[:half]) + total(part, indices[half:])


def write(folder: Path, parts: Iterable[csr_array]) -> int:
    """Stacks bands of rows into a new folder, and returns the number of cells."""
    folder.mkdir()
    written = 0
    with ExitStack() as stack:
        starts, columns, values = (stack.enter_context(files.durable(folder / n)) for n in _FILES)
        starts.write(bytes(8))
        for band in parts:
            arrays = band.indptr[1:].astype(np.int64) + written, band.indices, band.data
            for file, array, kind in zip(
                (starts, columns, values), arrays, _FILES.values(), strict=True
            ):
                file.write(np.ascontiguousarray(array, kind).data)
            written += band.nnz
    return written


def merged(runs: Cells, height: int, cap: float | None, workers: int) -> Iterator[csr_array]:
    """The bands of the sum of the matrices that are stacked in `runs`, capped."""
    firsts = range(0, len(runs.starts) - 1, height)
    starts = np.zeros(height + 1, np.int64)
    for first in firsts:
        starts += runs.starts[first : first + height + 1]
        page_out(runs.starts)

    def band(rows: tuple[int, int]) -> csr_array:
        summed = total(lambda first: runs.rows(first + rows[0], first + rows[1]), firsts)
        summed.data.clip(max=cap or np.inf, out=summed.data)
        return summed

    return threads.mapped(band, bands(starts, BAND), workers)
