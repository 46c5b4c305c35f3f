"""Batches of ready-made tiles, each of which travels as one row of int32: a record."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.data.batches import Batch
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

    offsets = None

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

    def of_records(self, records: Array) -> Batch:
        raise NotImplementedError

    def tiles(self, loaded: Loaded, step: Array) -> Batch:
        """A batch takes its records at even distances, so from all of the chunk's blocks."""
        ranks = step + loaded.steps * jnp.arange(self.count, dtype=jnp.int32)
        records = jnp.take(
            loaded.records, jnp.take(loaded.places, ranks, mode="clip"), 0, mode="clip"
        )
        return self.of_records(records * ((ranks < loaded.used) & (step < loaded.steps))[:, None])


@struct.dataclass
class SentenceTiling(RecordTiling):
    """A record has a sentence, the one before and the one after, as ids + 1 and 0 for padding."""

    def of_records(self, records: Array) -> Batch:
        """The sentence's words are the centers, and its neighbours' the contexts of them all."""
        ids, present, length = jnp.maximum(records - 1, 0), records > 0, self.size // 3
        weights = present[:, None, length:].astype(jnp.float32)
        segment_ids = present[:, :length].astype(jnp.int32) - 1
        return Batch.of(ids[:, :length], ids[:, length:], weights, segment_ids=segment_ids)


def chunking(records: np.ndarray, size: int) -> Chunking:
    """With `size` records in a chunk."""
    block = max(1, min(_BLOCK, size // 64))
    cuts = np.append(np.arange(0, len(records), block), len(records))
    return Chunking(records, cuts, block, size)
