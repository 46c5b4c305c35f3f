"""GloVe's batches. A tile is one word with a few of its cells, so they share that word's row."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from scipy.sparse import csr_array

from jaxvec.errors import JaxvecError
from jaxvec.pipeline.cells import Cells

_BLOCK = 64  # Tiles in one read, at most.
_PADDING = -1


class CellTiles(NamedTuple):
    words: Array  # [n] ids
    contexts: Array  # [n, C] ids
    counts: Array  # [n, C]; 0 where there is no cell


class Loaded(NamedTuple):
    records: Array
    steps: Array


@struct.dataclass
class CellTiling:
    """The shape of a batch: `count` tiles of `size` cells.

    A tile travels as one int32 record: its word, its contexts and the bits of their counts.
    """

    size: int = struct.field(pytree_node=False)
    count: int = struct.field(pytree_node=False)

    def prepare(self, chunk: Array, key: Array) -> Loaded:
        used = (chunk[:, 0] != _PADDING).sum(dtype=jnp.int32)
        return Loaded(chunk, (used + self.count - 1) // self.count)

    def tiles(self, loaded: Loaded, step: Array) -> CellTiles:
        records = jax.lax.dynamic_slice_in_dim(loaded.records, step * self.count, self.count)
        words, contexts, bits = jnp.split(records, [1, 1 + self.size], 1)
        counts = jax.lax.bitcast_convert_type(bits, jnp.float32)
        return CellTiles(words[:, 0].clip(0), contexts, counts)


class TileFile(NamedTuple):
    """The tiles on disk, shuffled within bands of rows. A chunk mixes blocks from all over it."""

    file: IO[bytes]
    tiles: int
    shape: tuple[int, int]  # Of a chunk.
    block: int
    chunks: int  # In an epoch.

    def epoch(self, seed: int, epoch: int) -> Iterator[np.ndarray]:
        """Every tile once, in chunks that are padded at the end."""
        generator = np.random.default_rng([seed, epoch])
        size = 4 * self.block * self.shape[1]
        order = generator.permutation(-(-self.tiles // self.block))
        for blocks in np.array_split(order, self.chunks):
            read = b"".join(os.pread(self.file.fileno(), size, at * size) for at in blocks.tolist())
            records = np.frombuffer(read, np.int32).reshape(-1, self.shape[1])
            chunk = np.empty(self.shape, np.int32)
            records.take(generator.permutation(len(records)), 0, chunk[: len(records)], "clip")
            chunk[len(records) :] = 0
            chunk[len(records) :, 0] = _PADDING
            yield chunk


@contextmanager
def tile_file(
    cells: Cells, tiling: CellTiling, steps: int, multiple: int, seed: int, scratch: Path | None
) -> Iterator[TileFile]:
    """Chunks of at most `steps` batches; their number is a multiple of `multiple`."""

    def records(first: int, band: csr_array) -> np.ndarray:
        return _records(first, band, tiling.size, np.random.default_rng([seed, first]))

    with tempfile.TemporaryFile(dir=scratch) as file:
        try:
            tiles = sum(file.write(each.data) for each in cells.each_band(records) if len(each))
            file.flush()
        except OSError as error:
            raise JaxvecError(
                f"Cannot write the shuffled counts to {scratch or tempfile.gettempdir()}: "
                f"{error.strerror}. Make room there, or choose another --workdir."
            ) from error
        shape = steps * tiling.count, 1 + 2 * tiling.size
        tiles, block = tiles // (4 * shape[1]), max(1, min(_BLOCK, shape[0] // 64))
        rounds = -(-tiles // (shape[0] // block * block * multiple))
        yield TileFile(file, tiles, shape, block, rounds * multiple)


def _records(first: int, band: csr_array, size: int, generator: np.random.Generator) -> np.ndarray:
    """A row of t tiles deals its cells to them in turn, so each has frequent and rare contexts."""
    starts = band.indptr.astype(np.int64)
    tiles = -(-np.diff(starts) // size)
    order = generator.permutation(tiles.sum())
    row = np.arange(len(tiles)).repeat(tiles)[order]
    turn = order - (tiles.cumsum() - tiles)[row]
    places = (starts[row] + turn)[:, None] + tiles[row, None] * np.arange(size)
    counts = band.data.astype(np.float32).take(places, mode="clip")
    counts *= places < starts[row + 1, None]
    contexts = band.indices.take(places, mode="clip")
    return np.hstack([first + row[:, None], contexts, counts.view(np.int32)], dtype=np.int32)
