"""Batches of co-occurrence counts. A tile is a few of one word's cells, which share its row."""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from scipy.sparse import csr_array

from jaxvec._io.arrays import mapped
from jaxvec.data import records
from jaxvec.data.batches import Batch
from jaxvec.data.blocks import Chunking
from jaxvec.data.cells import Cells


@struct.dataclass
class CellTiling(records.RecordTiling):
    """A tile's record has its word, its `size` contexts and the bits of their counts."""

    def of_records(self, records: Array) -> Batch:
        words, contexts, bits = jnp.split(records, [1, 1 + self.size], 1)
        counts = jax.lax.bitcast_convert_type(bits, jnp.float32)[:, None]
        weights = (counts > 0).astype(jnp.float32)
        return Batch.of(words, contexts, weights, counts=jnp.where(counts > 0, counts, 1))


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

    def tiles(first: int, band: csr_array) -> np.ndarray:
        band.data = np.minimum(band.data * scale, cap or np.inf)
        return _records(first, band, size, np.random.default_rng([seed, first]))

    data = mapped(cells.each_band(tiles), 1 + 2 * size, scratch)
    return records.chunking(data, max(2, chunk_cells // size))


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
