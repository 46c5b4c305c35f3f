"""The host's share of the pipeline: shuffled blocks of raw data, packed into equal chunks."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxvec._io.arrays import page_out
from jaxvec.data.text.corpus import LINE_END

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
        share = -(-(len(self.data) + len(self.cuts)) // (self.chunks * shares))
        return share + self.longest + 2, *self.data.shape[1:]

    def reader(self, seed: int, epoch: int, shares: int) -> Callable[[int, int], np.ndarray]:
        """`read(chunk, share)`. Together these hold every block once, and the rest is LINE_END."""
        order = np.random.default_rng([seed, epoch]).permutation(len(self.cuts) - 1)
        ends = np.cumsum(np.diff(self.cuts)[order] + 1)
        # Arrow copies the blocks as strings of bytes, in one call that frees the interpreter.
        # The gap between two blocks ends the window.
        gap = np.full(self.data.shape[1:], LINE_END, np.int32).tobytes()
        buffers = [None, pa.py_buffer(self.cuts * np.int64(len(gap))), pa.py_buffer(self.data)]
        blocks = pa.Array.from_buffers(pa.large_binary(), len(order), buffers)

        def read(chunk: int, share: int) -> np.ndarray:
            marks = [
                int(ends[-1]) * (chunk * shares + share + n) // (self.chunks * shares)
                for n in (0, 1)
            ]
            first, last = np.searchsorted(ends, marks, side="right")
            taken = pa.LargeListArray.from_arrays([0, last - first], blocks.take(order[first:last]))
            joined = pc.binary_join(taken, pa.scalar(gap, pa.large_binary()))
            items = np.frombuffer(joined[0].as_buffer(), np.int32)
            result = np.empty(self.shape(shares), np.int32)
            result.ravel()[: len(items)], result.ravel()[len(items) :] = items, LINE_END
            _release(self.data)
            return result

        return read

    def epoch(self, seed: int, epoch: int) -> Iterator[np.ndarray]:
        read = self.reader(seed, epoch, 1)
        return (read(chunk, 0) for chunk in range(self.chunks))


def _release(data: np.ndarray) -> None:
    if data.nbytes > _RESIDENT:
        page_out(data)


def chunking(data: np.ndarray, chunk_tokens: int) -> Chunking:
    """Of ids, or of rows that start with one."""
    ids = data.reshape(len(data), -1)[:, 0]
    cuts = [np.array([0, len(ids)])]
    for start in range(0, len(ids), _SLAB):
        slab = ids[start : start + _SLAB + BLOCK]
        marks = np.arange(BLOCK, min(_SLAB + 1, len(slab)), BLOCK)
        line_ends = np.append(np.flatnonzero(slab == LINE_END), 2 * _SLAB)
        following = line_ends[np.searchsorted(line_ends, marks)]
        cuts.append(start + np.where(following - marks < BLOCK, following + 1, marks))
        _release(ids)
    return Chunking(data, np.unique(np.concatenate(cuts)), 2 * BLOCK, chunk_tokens)
