"""The hierarchical softmax objective, on a Huffman tree.

The heaviest nodes lie on most paths, so they are one dense product with no gather. The rest of a
tile's paths are packed end to end into a fixed number of slots. Where they do not fit, a random
stretch of them is taken and weighted up, which leaves the expected loss as it is.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec import losses
from jaxvec.data.batches import Batch
from jaxvec.data.huffman import Tree
from jaxvec.data.randomness import fold_in, integers
from jaxvec.models.parts.objective import Targets
from jaxvec.models.parts.packing import Lengths, packed
from jaxvec.models.products import scores
from jaxvec.training.params import Params
from jaxvec.training.sparse import all_rows

_LEFT, _RIGHT = 1, 2


class Turns(NamedTuple):
    """The weight of the targets that turn each way at each node."""

    left: Array
    right: Array


class Paths(NamedTuple):
    top: Turns  # [n, B, H]
    deep: Turns  # [n, B, slots], or [pools, slots, width] if one to one
    nodes: Array  # The row of each of the deep turns.
    owners: Array  # [pools, slots] the target in the pool on whose path each slot is


@struct.dataclass
class Hierarchical:
    top_turns: Array | np.ndarray  # [2, V] bits: the top nodes where a word turns left, and right
    top_frequencies: Array | np.ndarray  # [H] share of the targets that pass each top node
    segments: Array | np.ndarray  # [S, width] deep paths: 4 × row + _LEFT or _RIGHT; 0 to pad
    bounds: Array | np.ndarray  # [2, V] where each word's segments start, and how many it has
    lengths: Lengths = struct.field(pytree_node=False)  # in segments, of which a slot holds one
    room: float | None = struct.field(pytree_node=False)
    pooled: bool = struct.field(pytree_node=False, default=True)

    @classmethod
    def of(
        cls,
        tree: Tree,
        frequencies: np.ndarray,
        room: float | None,
        one_to_one: bool,
        pooled: bool = True,
    ) -> "Hierarchical":
        """A target has slots for `room` times the segments of an average path; None fits all."""
        # One to one, a segment of several nodes wastes some room, but is scored in one
        # matrix-vector product, which XLA does far faster than separate rows. Deep nodes are then
        # cheaper, so fewer are dense. A top node is a bit in a uint32.
        top, width = (16, 4) if one_to_one else (32, 1)
        deep = tree.nodes >= top
        word, depth = np.nonzero((tree.nodes >= 0) & ~deep)
        node, right = tree.nodes[word, depth], (tree.turns[word, depth] < 0).astype(int)
        top_turns = np.zeros((2, len(frequencies)), np.uint32)
        np.add.at(top_turns, (right, word), np.uint32(1) << node.astype(np.uint32))
        passing = np.bincount(node, frequencies[word], top).astype(np.float32)

        codes = deep * (4 * (tree.nodes - top) + np.where(tree.turns > 0, _LEFT, _RIGHT))
        codes = np.pad(codes.astype(np.int32), [(0, 0), (0, -codes.shape[1] % width)])
        codes = codes.reshape(len(codes), -1, width)
        used = codes[..., 0] > 0
        segments = np.pad(codes[used], [(0, 1), (0, 0)])  # Never empty.
        lengths = used.sum(1, np.int32)
        bounds = np.stack([np.cumsum(lengths, dtype=np.int32) - lengths, lengths])
        return cls(
            top_turns, passing, segments, bounds, Lengths.of(lengths, frequencies), room, pooled
        )

    def sizes(self) -> dict[str, int]:
        top = len(self.top_frequencies)
        return {"top_nodes": top, "deep_nodes": max(1, self.bounds.shape[1] - 1 - top)}

    def prepare(self, targets: Targets, batch: Batch, function: Callable) -> Paths:
        (ids, weights), (tiles, size), key = targets, targets.ids.shape, fold_in(batch.seed, 1)
        bits = jnp.take(self.top_turns, ids, 1, mode="clip")[..., None]
        marks = bits >> np.arange(len(self.top_frequencies), dtype=np.uint32) & 1
        marks = marks.astype(jnp.int32).astype(jnp.float32)
        starts, lengths = jnp.take(self.bounds, ids, 1, mode="clip")

        if targets.one_to_one:  # No product ties a path to its tile, so tiles pool their slots.
            top = Turns(*(weights[..., None] * marks))
            lengths = (lengths * (weights > 0)).reshape(1 if self.pooled else tiles, -1)
            starts, pool = starts.reshape(lengths.shape), weights.reshape(lengths.shape)
            owners, depths, scale = self._pack(lengths, key)
            passing = (scale * jnp.take_along_axis(pool, owners, 1, mode="clip"))[..., None]
            shape: tuple[int, ...] = (*owners.shape, -1)
        else:
            top = Turns(weights @ marks[0], weights @ marks[1])
            owners, depths, scale = self._pack(lengths * (weights.sum(1) > 0), key)
            on_path = jax.nn.one_hot(owners, size, dtype=jnp.float32, axis=1)
            passing = weights @ (scale[:, None] * on_path)
            shape = (tiles, 1, -1)

        places = jnp.take_along_axis(starts, owners, 1, mode="clip") + depths
        codes = jnp.take(self.segments, places, 0, mode="clip").reshape(shape)
        deep = Turns(*(passing * (codes & 3 == way) for way in (_LEFT, _RIGHT)))
        return Paths(top, deep, (codes if targets.one_to_one else codes[:, 0]) >> 2, owners)

    def loss(
        self,
        params: Params,
        hidden: Array,
        targets: Targets,
        paths: Paths,
        batch: Batch,
        function: Callable,
    ) -> Array:
        flat, nodes = hidden.reshape(-1, hidden.shape[-1]), params["deep_nodes"][paths.nodes]
        top_nodes = all_rows(params["top_nodes"], batch.center_weights.sum() * self.top_frequencies)
        top = scores(flat, top_nodes).reshape(paths.top.left.shape)
        total = losses.hierarchical_softmax(top, *paths.top)
        if not targets.one_to_one:
            return total + losses.hierarchical_softmax(scores(hidden, nodes), *paths.deep)
        pools = len(paths.owners)
        owners = paths.owners + len(flat) // pools * jnp.arange(pools, dtype=jnp.int32)[:, None]
        owned = jnp.take(flat, owners.ravel(), 0, mode="clip")
        deep = jnp.einsum("swd,sd->sw", nodes.reshape(-1, *nodes.shape[2:]), owned)
        by_slot = losses.hierarchical_softmax(deep.reshape(nodes.shape[:-1]), *paths.deep)
        return total.ravel().at[owners].add(by_slot, mode="promise_in_bounds").reshape(total.shape)

    def _pack(self, lengths: Array, key: Array) -> tuple[Array, Array, Array]:
        """Lays paths of `lengths` [n, C] in a ring, and takes the slots from a random start on.

        Returns each slot's path, its depth in that path, and its weight, all [n, slots].
        """
        paths = lengths.shape[1]
        if self.room is None:
            slots = 8 * math.ceil(self.lengths.room_for_all(paths) / 8)
        else:
            slots = 8 * max(1, round(self.room * self.lengths.mean * paths / 8))
        need = lengths.sum(1, jnp.int32, keepdims=True)
        ring = jnp.maximum(need, slots)
        start = jnp.where(need > slots, integers(key, need.shape, ring), 0)
        owners, depths, used = packed(lengths, slots, start)
        return owners, depths, used * ring.astype(jnp.float32) / slots
