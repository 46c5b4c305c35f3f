"""The host's share of the pipeline: shuffled blocks of raw data, packed into equal chunks."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from jaxvec import files
from jaxvec.text.corpus import LINE_END

# A block runs on to the end of its line, if that is within another BLOCK tokens. So lines up to
# this length stay whole, and longer ones are cut as word2vec.c cuts them at 1,000 tokens.
BLOCK = 1024
_SLAB = 2**22
_RESIDENT = 2**28  # Bytes of a mapped file that are left in memory once read.


class Chunking(NamedTuple):
    """Ids, or records of them, as blocks. A chunk has the same blocks on any devices."""

    data: np.ndarray  # [items, ...] int32
    cuts: np.ndarray  # [blocks + 1] where each block starts
    longest: int  # No block is longer.
    size: int  # Items in a chunk, at most about.

    @property
    def chunks(self) -> int:
        """In an epoch."""
        return -(-(len(self.data) + len(self.cuts)) // self.size)

    def shape(self, shares: int) -> tuple[int, ...]:
        """Of one of a chunk's `shares`."""
        return -(-self.size // shares) + self.longest + 2, *self.data.shape[1:]

    def reader(self, seed: int, epoch: int, shares: int) -> Callable[[int, int], np.ndarray]:
        """`read(chunk, share)`. Together these hold every block once, and the rest is LINE_END."""
        order = np.random.default_rng([seed, epoch]).permutation(len(self.cuts) - 1)
        blocks = np.c_[self.cuts[order], np.diff(self.cuts)[order]]
        ends = np.cumsum(blocks[:, 1] + 1)
        data, gap = self.data, np.full((1, *self.data.shape[1:]), LINE_END, np.int32)

        def read(chunk: int, share: int) -> np.ndarray:
            marks = [
                int(ends[-1]) * (chunk * shares + share + n) // (self.chunks * shares)
                for n in (0, 1)
            ]
            first, last = np.searchsorted(ends, marks, side="right")
            parts = [gap] * (2 * (last - first))  # A gap ends the window.
            parts[::2] = [data[start : start + size] for start, size in blocks[first:last].tolist()]
            padding = self.shape(shares)[0] - blocks[first:last, 1].sum() - (last - first)
            result = np.concatenate([*parts, gap.repeat(padding, 0)])
            _release(data)
            return result

        return read

    def epoch(self, seed: int, epoch: int) -> Iterator[np.ndarray]:
        read = self.reader(seed, epoch, 1)
        return (read(chunk, 0) for chunk in range(self.chunks))


def _release(data: np.ndarray) -> None:
    if data.nbytes > _RESIDENT:
        files.page_out(data)


def chunking(ids: np.ndarray, chunk_tokens: int) -> Chunking:
    cuts = [np.array([0, len(ids)])]
    for start in range(0, len(ids), _SLAB):
        slab = ids[start : start + _SLAB + BLOCK]
        marks = np.arange(BLOCK, min(_SLAB + 1, len(slab)), BLOCK)
        line_ends = np.append(np.flatnonzero(slab == LINE_END), 2 * _SLAB)
        following = line_ends[np.searchsorted(line_ends, marks)]
        cuts.append(start + np.where(following - marks < BLOCK, following + 1, marks))
        _release(ids)
    return Chunking(ids, np.unique(np.concatenate(cuts)), 2 * BLOCK, chunk_tokens)
