"""The host's share of the pipeline: shuffled blocks of raw ids, packed into equal chunks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jaxvec.text.corpus import LINE_END

# A block runs on to the end of its line, if that is within another BLOCK tokens. So lines up to
# this length stay whole, and longer ones are cut as word2vec.c cuts them at 1,000 tokens.
BLOCK = 1024
_SLAB = 2**22


class Chunking(NamedTuple):
    """A corpus as blocks, and how many chunks an epoch has."""

    ids: np.ndarray
    cuts: np.ndarray  # [blocks + 1] where each block starts
    chunks: int
    capacity: int

    @property
    def shape(self) -> tuple[int]:
        return (self.capacity,)

    def epoch(self, seed: int, epoch: int) -> Iterator[np.ndarray]:
        """Every block once, in chunks of shape [capacity] that are padded with LINE_END."""
        order = np.random.default_rng([seed, epoch]).permutation(len(self.cuts) - 1)
        starts, sizes = self.cuts[order], np.diff(self.cuts)[order]
        ends = np.cumsum(sizes + 1)
        shares = np.searchsorted(ends, np.linspace(0, ends[-1], self.chunks + 1), side="right")
        for first, last in zip(shares[:-1], shares[1:], strict=True):
            chunk = np.full(self.capacity, LINE_END, np.int32)
            at = 0
            for start, size in np.c_[starts[first:last], sizes[first:last]].tolist():
                chunk[at : at + size] = self.ids[start : start + size]
                at += size + 1  # The gap ends the window.
            yield chunk


def chunking(ids: np.ndarray, chunk_tokens: int, multiple: int = 1) -> Chunking:
    """Chunks of at most about `chunk_tokens`; their number is a multiple of `multiple`."""
    cuts = [np.array([0, len(ids)])]
    for start in range(0, len(ids), _SLAB):
        slab = ids[start : start + _SLAB + BLOCK]
        marks = np.arange(BLOCK, min(_SLAB + 1, len(slab)), BLOCK)
        line_ends = np.append(np.flatnonzero(slab == LINE_END), 2 * _SLAB)
        following = line_ends[np.searchsorted(line_ends, marks)]
        cuts.append(start + np.where(following - marks < BLOCK, following + 1, marks))
    distinct = np.unique(np.concatenate(cuts))
    rounds = -(-(len(ids) + len(distinct)) // (chunk_tokens * multiple))
    return Chunking(ids, distinct, rounds * multiple, chunk_tokens + 2 * BLOCK + 2)
