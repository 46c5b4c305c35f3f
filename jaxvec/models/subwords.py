"""fastText's inputs: a word is the mean of its own row and those of its character n-grams."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from scipy.sparse import csr_array

from jaxvec.models.packing import packed

_WIDTH = 4  # N-grams in a slot, which XLA sums far faster than it scatters them one by one.


class Bags(NamedTuple):
    owners: Array  # [pools, slots] the input in the pool that each slot belongs to
    weights: Array  # [pools, slots, width] 1 for an n-gram, and 0 for padding


@struct.dataclass
class Subwords:
    """Only buckets that a word of the vocabulary falls into get a row."""

    segments: Array | np.ndarray  # [S, width] each word's rows in turn; -1 to pad
    bounds: Array | np.ndarray  # [2, V] where each word's segments start, and how many it has
    rows: int = struct.field(pytree_node=False)
    need: float = struct.field(pytree_node=False)  # The segments of an average token,
    spread: float = struct.field(pytree_node=False)  # and their standard deviation.
    pooled: bool = struct.field(pytree_node=False)  # Whether a batch's tiles share their slots.

    @classmethod
    def of(cls, grams: csr_array, frequencies: np.ndarray, pooled: bool) -> "Subwords":
        """`grams` is [V, rows] counts."""
        rows = grams.indices.repeat(grams.data.astype(int))
        sizes = grams.sum(1).astype(np.int32)
        lengths = -(-sizes // _WIDTH)
        starts = np.cumsum(lengths, dtype=np.int32) - lengths
        segments = np.full((lengths.sum() + 1, _WIDTH), -1, np.int32)
        shifts = (starts * _WIDTH - (sizes.cumsum() - sizes)).repeat(sizes)
        segments.ravel()[shifts + np.arange(len(rows))] = rows
        need = float(frequencies @ lengths)
        spread = math.sqrt(frequencies @ (lengths - need) ** 2)
        return cls(segments, np.stack([starts, lengths]), grams.shape[1], need, spread, pooled)

    def batch(self, inputs: Array) -> tuple[Array, Bags]:
        """The rows for `inputs` [n, I]. Where slots run out, the last words have fewer n-grams."""
        starts, lengths = jnp.take(self.bounds, inputs, 1, mode="clip").reshape(
            2, 1 if self.pooled else len(inputs), -1
        )
        size = lengths.shape[1]
        slots = max(1, math.ceil(size * self.need + 2 * self.spread * size**0.5))
        owners, depths, used = packed(lengths, slots, jnp.zeros((len(lengths), 1), jnp.int32))
        places = jnp.take_along_axis(starts, owners, 1, mode="clip") + depths
        rows = jnp.take(self.segments, places, 0, mode="clip")
        present = used[..., None] & (rows >= 0)
        return jnp.maximum(rows, 0), Bags(owners, present.astype(jnp.float32))

    def sums(self, own: Array, grams: Array, bags: Bags) -> tuple[Array, Array]:
        """Each input's row [n, I, d] plus its n-grams', and how many rows that is, [n, I, 1]."""
        pools, dim = len(bags.owners), own.shape[-1]
        flat = own.reshape(-1, dim)
        firsts = len(flat) // pools * jnp.arange(pools, dtype=jnp.int32)[:, None]
        owners, weights = (bags.owners + firsts).ravel(), bags.weights.reshape(-1, _WIDTH)
        grams = grams.reshape(-1, _WIDTH, dim)
        slots = jnp.einsum("sw,swd->sd", weights, grams)
        sums = flat.at[owners].add(slots, mode="promise_in_bounds")
        sizes = jnp.ones(len(flat), own.dtype).at[owners].add(weights.sum(1))
        return sums.reshape(own.shape), sizes.reshape(*own.shape[:2], 1)
