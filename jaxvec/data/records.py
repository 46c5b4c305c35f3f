"""Batches of ready-made tiles, each of which travels as one row of int32: a record."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.data.blocks import Chunking

_BLOCK = 64  # Records in one read, at most.


class Loaded(NamedTuple):
    records: Array
    places: Array  # Of the records that are no padding.
    used: Array  # How many those are.
    steps: Array


@struct.dataclass
class RecordTiling:
    """The shape of a batch: `count` records of `size` items. None starts with a negative number."""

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

    def tiles(self, loaded: Loaded, step: Array) -> Any:
        """A batch takes its records at even distances, so from all of the chunk's blocks."""
        ranks = step + loaded.steps * jnp.arange(self.count, dtype=jnp.int32)
        records = jnp.take(
            loaded.records, jnp.take(loaded.places, ranks, mode="clip"), 0, mode="clip"
        )
        return records * ((ranks < loaded.used) & (step < loaded.steps))[:, None]


def chunking(records: np.ndarray, size: int) -> Chunking:
    """With `size` records in a chunk."""
    block = max(1, min(_BLOCK, size // 64))
    cuts = np.append(np.arange(0, len(records), block), len(records))
    return Chunking(records, cuts, block, size)
