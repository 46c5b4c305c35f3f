"""GloVe's batches. A tile is one word with a few of its cells, so they share that word's row."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from scipy.sparse import csr_array

from jaxvec.errors import JaxvecError
from jaxvec.pipeline.blocks import Chunking
from jaxvec.pipeline.cells import Cells

_BLOCK = 64  # Tiles in one read, at most.


class CellTiles(NamedTuple):
    words: Array  # [n] ids
    contexts: Array  # [n, C] ids
    counts: Array  # [n, C]; 0 where there is no cell


class Loaded(NamedTuple):
    records: Array
    places: Array  # Of the records that are no padding.
    used: Array  # How many those are.
    steps: Array


@struct.dataclass
class CellTiling:
    """The shape of a batch: `count` tiles of `size` cells.

    A tile travels as one int32 record: its word, its contexts and the bits of their counts.
    """

    size: int = struct.field(pytree_node=False)
    count: int = struct.field(pytree_node=False)

    def prepare(self, chunk: Array, key: Array) -> Loaded:
        real, size = chunk[:, 0] >= 0, len(chunk)
        ranks, used = jnp.cumsum(real, dtype=jnp.int32) - 1, real.sum(dtype=jnp.int32)
        places = jnp.zeros(size, jnp.int32).at[jnp.where(real, ranks, size)]
        return Loaded(
            chunk,
            places.set(jnp.arange(size, dtype=jnp.int32), mode="drop"),
            used,
            -(-used // self.count),
        )

    def tiles(self, loaded: Loaded, step: Array) -> CellTiles:
        """A batch takes its tiles at even distances, so from all of the chunk's blocks."""
        ranks = step + loaded.steps * jnp.arange(self.count, dtype=jnp.int32)
        records = jnp.take(
            loaded.records, jnp.take(loaded.places, ranks, mode="clip"), 0, mode="clip"
        )
        records *= ((ranks < loaded.used) & (step < loaded.steps))[:, None]
        words, contexts, bits = jnp.split(records, [1, 1 + self.size], 1)
        return CellTiles(words[:, 0], contexts, jax.lax.bitcast_convert_type(bits, jnp.float32))


def chunking(
    cells: Cells,
    size: int,
    chunk_cells: int,
    seed: int,
    scratch: Path | None,
    scale: float = 1,
    cap: float | None = None,
) -> Chunking:
    """Writes the tiles to a temporary file, shuffled within bands of rows, and maps it."""

    def records(first: int, band: csr_array) -> np.ndarray:
        band.data = np.minimum(band.data * scale, cap or np.inf)
        return _records(first, band, size, np.random.default_rng([seed, first]))

    try:
        with tempfile.TemporaryFile(dir=scratch) as file:
            file.writelines(each.ravel().data for each in cells.each_band(records))
            file.flush()
            data = np.asarray(np.memmap(file, np.int32, "r")).reshape(-1, 1 + 2 * size)
    except OSError as error:
        raise JaxvecError(
            f"Cannot write the shuffled counts to {scratch or tempfile.gettempdir()}: "
            f"{error.strerror}. Make room there, or choose another --workdir."
        ) from error
    tiles = max(2, chunk_cells // size)
    block = max(1, min(_BLOCK, tiles // 64))
    return Chunking(data, np.append(np.arange(0, len(data), block), len(data)), block, tiles)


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
