"""fastText's inputs: a word is the mean of its own row and those of its character n-grams."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array
from scipy.sparse import csr_array

from jaxvec.data.randomness import fold_in, integers, uniform
from jaxvec.models.parts.packing import Lengths, packed

_WIDTH = 4  # N-grams in a slot, which XLA sums far faster than it scatters them one by one.
_USUAL_ROOM = 2  # Standard deviations above the mean need.


class Grams(NamedTuple):
    """Which rows make up each word. Only buckets that the vocabulary uses get one.

    Buckets that belong to the very same words always move alike, so m of them share a row, of
    weight √m. That trains as the m rows would, and halves the table.
    """

    counts: csr_array  # [V, rows], most used first
    weights: np.ndarray  # [rows] √m
    buckets: np.ndarray  # Those in use, rising,
    rows: np.ndarray  # and the row of each.

    @classmethod
    def of(cls, hashed: csr_array, frequencies: np.ndarray) -> "Grams":
        """From [V, buckets] counts."""
        buckets, columns = np.unique(hashed.indices, return_inverse=True)
        counts = csr_array((hashed.data, columns, hashed.indptr), (len(frequencies), len(buckets)))
        marks = np.random.default_rng(0).integers(2**64, size=len(frequencies), dtype=np.uint64)
        _, firsts, groups, sizes = np.unique_all(counts.astype(np.uint64).T @ marks)
        order = np.argsort(-(frequencies @ counts)[firsts], kind="stable")
        weights = np.sqrt(sizes[order], dtype=np.float32)
        return cls(counts[:, firsts[order]], weights, buckets, np.argsort(order)[groups])


class Bags(NamedTuple):
    """The n-grams of a batch's input words, packed into slots."""

    rows: Array  # [pools, slots, width] ids
    owners: Array  # [pools, slots] the input in the pool that each slot belongs to
    weights: Array  # [pools, slots, width]; 0 for padding
    scales: Array  # [pools, slots] how many segments each stands for; 0 if it is not in use

    def sums(self, own: Array, grams: Array) -> tuple[Array, Array]:
        """Each input's row [n, I, d] plus its n-grams', and how many those are, [n, I, 1]."""
        flat = own.reshape(-1, own.shape[-1])
        pools = jnp.arange(len(self.owners), dtype=jnp.int32)[:, None]
        owners = (self.owners + len(flat) // len(pools) * pools).ravel()
        weights = self.weights.reshape(-1, _WIDTH)
        scaled = weights * self.scales.reshape(-1, 1)
        slots = jnp.einsum("sw,swd->sd", scaled, grams.reshape(len(owners), _WIDTH, -1))
        sums = flat.at[owners].add(slots, mode="promise_in_bounds")
        sizes = jnp.ones(len(flat), own.dtype).at[owners].add((scaled * weights).sum(1))
        return sums.reshape(own.shape), sizes.reshape(*own.shape[:2], 1)


@struct.dataclass
class Subwords:
    segments: Array | np.ndarray  # [S, width] each word's rows in turn
    bounds: Array | np.ndarray  # [2, V] where each word's segments start, and how many it has
    weights: Array | np.ndarray  # [S, width]
    row_weights: np.ndarray  # These three are as in `Grams`.
    buckets: np.ndarray
    bucket_rows: np.ndarray
    lengths: Lengths = struct.field(pytree_node=False)  # In segments.
    whole: bool = struct.field(pytree_node=False)  # Whether there is room for every n-gram.
    pooled: bool = struct.field(pytree_node=False)  # Whether a batch's tiles share their slots.

    @classmethod
    def of(
        cls, grams: Grams, frequencies: np.ndarray, pooled: bool, whole: bool = False
    ) -> "Subwords":
        rows = grams.counts.indices.repeat(grams.counts.data.astype(int))
        sizes = grams.counts.sum(1).astype(np.int32)
        lengths = -(-sizes // _WIDTH)
        starts = np.cumsum(lengths, dtype=np.int32) - lengths
        segments, weights = (np.zeros((lengths.sum(), _WIDTH), k) for k in (np.int32, np.float32))
        places = (starts * _WIDTH - (sizes.cumsum() - sizes)).repeat(sizes) + np.arange(len(rows))
        segments.ravel()[places], weights.ravel()[places] = rows, grams.weights[rows]
        bounds = np.stack([starts, lengths])
        for_results = grams.weights, grams.buckets, grams.rows
        return cls(
            segments, bounds, weights, *for_results, Lengths.of(lengths, frequencies), whole, pooled
        )

    def means(self, own: np.ndarray, table: np.ndarray) -> np.ndarray:
        """[V, d] each word's vector, from its `own` row and the table of n-grams."""
        starts = _WIDTH * np.append(self.bounds[0], len(self.segments))
        parts = csr_array(
            (self.weights.ravel(), self.segments.ravel(), starts), (len(own), len(table))
        )
        return (own + parts @ table) / (1 + parts @ self.row_weights)[:, None]

    def of_buckets(self, table: np.ndarray) -> np.ndarray:
        """[buckets in use, d] as if each had its own row."""
        return (table / self.row_weights[:, None])[self.bucket_rows]

    def bags(self, inputs: Array, key: Array) -> Bags:
        """The n-grams of `inputs` [n, I].

        Where slots run out, every word gives up the same share of its segments, at random, and
        the rest are weighted up. That leaves each n-gram's expected weight as it is.
        """
        starts, lengths = jnp.take(self.bounds, inputs, 1, mode="clip").reshape(
            2, 1 if self.pooled else len(inputs), -1
        )
        size, room = lengths.shape[1], self.lengths
        slots = room.room_for_all(size) if self.whole else room.room(size, _USUAL_ROOM)
        ends = jnp.cumsum(lengths, 1, jnp.int32).astype(jnp.float32)
        lost = jnp.maximum(0, 1 - slots / jnp.maximum(ends[:, -1:], 1))
        dropped = (ends * lost + uniform(fold_in(key, 0), lost.shape)).astype(jnp.int32)
        kept = jnp.maximum(0, lengths - jnp.diff(dropped, axis=1, prepend=0))
        owners, depths, used = packed(kept, slots, jnp.zeros((len(lengths), 1), jnp.int32))

        # A word that loses some segments keeps a stretch of them, from a random one on.
        turns = integers(fold_in(key, 1), lengths.shape, jnp.maximum(lengths, 1)) * (kept < lengths)
        start, length, turn = (
            jnp.take_along_axis(each, owners, 1, mode="clip") for each in (starts, lengths, turns)
        )
        places = start + jnp.where(depths + turn < length, depths + turn, depths + turn - length)
        rows, weights = (jnp.take(x, places, 0, mode="clip") for x in (self.segments, self.weights))
        return Bags(rows, owners, weights, used / (1 - lost))
