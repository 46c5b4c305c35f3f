"""Counts co-occurrences a slab of the corpus at a time.

Within a slab, the windows around all the tokens of a word are laid end to end as that word's row,
with columns that repeat. SciPy adds those up in a dense accumulator, so no pair is ever sorted or
hashed, and the rows come out finished and in order.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array, eye_array

from jaxvec._io import threads
from jaxvec._io.arrays import page_out
from jaxvec.data import cells
from jaxvec.data.text.corpus import LINE_END
from jaxvec.data.window import Window

_BYTES_A_TOKEN = 28  # Twice what a slab and its index take. The rest is for the threads.
_BYTES_A_THREAD = 200e6  # A quarter of this is used.
_DENSE = 2  # Up to this many cells for each entry, whole rows are the faster accumulator.
_READ = 2**20


class Budget(NamedTuple):
    """Slabs follow from the bytes alone, so the sums are rounded alike on any number of cores."""

    bytes: float

    @property
    def threads(self) -> int:
        return max(1, min(threads.cores(), int(self.bytes // _BYTES_A_THREAD)))

    @property
    def tokens(self) -> int:
        return min(2**30, int(self.bytes // _BYTES_A_TOKEN))


def runs(
    ids: np.ndarray, window: Window, keep: np.ndarray, seed: int, budget: Budget
) -> Iterator[csr_array]:
    """The bands of one [V, V] matrix after another, which add up to the counts."""
    for slab in _slabs(ids, window, keep, seed, budget.tokens):
        yield from _count(slab, window, len(keep), budget.threads)


def runs_of_pairs(
    ids: np.ndarray, shape: tuple[int, int], keep: np.ndarray, seed: int, budget: Budget
) -> Iterator[csr_array]:
    """The same for [pairs, 2] words and contexts, which are subsampled by their word."""
    generator, size = np.random.default_rng(seed), max(1, budget.tokens // 2)
    for start in range(0, len(ids), size):
        part = ids[start : start + size]
        part = part[generator.random(len(part)) < keep[part[:, 0]]]
        page_out(ids)
        yield csr_array((np.ones(len(part)), part.T), shape)


def _slabs(
    ids: np.ndarray, window: Window, keep: np.ndarray, seed: int, capacity: int
) -> Iterator[np.ndarray]:
    """Subsampled ids, with a window's reach of the id V between lines. Each reuses the buffer.

    A slab starts with the end of the one before, so that every token is once far enough from both
    edges to be a center.
    """
    gap, overlap = len(keep), window.left + window.right
    read = max(1, min(_READ, capacity // (8 * window.reach)))
    slab = np.empty(min(capacity, len(ids) * window.reach) + overlap + window.reach, np.int32)
    slab[:overlap], filled = gap, overlap
    generator, thinned = np.random.default_rng(seed), keep.min() < 1
    for start in range(0, len(ids), read):
        part = ids[start : start + read]
        ends = part == LINE_END
        kept = generator.random(len(part)) < keep[part] if thinned else 1
        part = np.where(ends, gap, part).repeat(np.where(ends, window.reach, kept))
        page_out(ids)
        if filled + len(part) > len(slab):
            yield slab[:filled]
            slab[:overlap], filled = slab[filled - overlap : filled], overlap
        slab[filled : filled + len(part)] = part
        filled += len(part)
    yield slab[:filled]


def _count(slab: np.ndarray, window: Window, words: int, workers: int) -> Iterator[csr_array]:
    span = len(window.offsets)
    windows = sliding_window_view(slab, span)
    starts, places = _index(slab[window.left : len(slab) - window.right], words + 1)
    piece = max(cells.BAND, words) // span + 1  # Tokens in one product.
    weights = np.tile(window.weight(window.offsets), min(piece, len(places)))

    def band(rows: tuple[int, int]) -> csr_array:
        own = starts[rows[0] : rows[1] + 1]

        def summed(first: int) -> csr_array:
            held = own.clip(first, first + piece)
            contexts = windows[places[held[0] : held[-1]]].ravel()
            arrays = weights[: len(contexts)], contexts, (held - first) * span
            return _added_up(cells.from_parts(*arrays, words + 1))

        return cells.total(summed, range(own[0], max(own[-1], own[0] + 1), piece))

    return threads.mapped(band, cells.bands(starts[:-1], piece), workers)


def _added_up(repeats: csr_array) -> csr_array:
    """Sums the entries of each cell, sorts the columns, and drops the last one: the gaps."""
    rows, words = repeats.shape[0], repeats.shape[1] - 1
    if rows * words > _DENSE * repeats.nnz:
        transposed = (eye_array(rows, format="csr") @ repeats).tocsc()
        transposed.resize(rows, words)
        return transposed.tocsr()
    dense = repeats.toarray()
    dense[:, words] = 0
    places = np.flatnonzero(dense != 0)
    firsts = np.arange(rows + 1) * (words + 1)
    starts = np.searchsorted(places, firsts)
    columns = (places - firsts[:-1].repeat(np.diff(starts))).astype(np.int32)
    return cells.from_parts(dense.take(places), columns, starts, words)


def _index(ids: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Id i is at `places[starts[i]:starts[i + 1]]`. To transpose is to sort by counting."""
    each = np.arange(len(ids) + 1, dtype=np.int32)
    by_id = csr_array((np.ones(len(ids), bool), ids, each), (len(ids), size)).tocsc()
    return by_id.indptr.astype(np.int64), by_id.indices
