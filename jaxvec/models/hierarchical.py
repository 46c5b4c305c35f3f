"""The hierarchical softmax objective, on a Huffman tree.

The heaviest nodes lie on most paths, so they are one dense product with no gather. The rest of a
tile's paths are packed end to end into a fixed number of slots. Where they do not fit, a random
stretch of them is taken and weighted up, which leaves the expected loss as it is.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec import losses
from jaxvec.data.huffman import Tree
from jaxvec.data.randomness import integers
from jaxvec.models.contracts import AllRows, Examples, Rows
from jaxvec.models.packing import packed
from jaxvec.models.products import scores

_LEFT, _RIGHT = 1, 2


class Turns(NamedTuple):
    """The weight of the targets that turn each way at each node."""

    left: Array
    right: Array


class Paths(NamedTuple):
    top: Turns  # [n, B, H]
    deep: Turns  # [n, B, slots], or [pools, slots, width] if one to one
    owners: Array  # [pools, slots] the target in the pool on whose path each slot is


@struct.dataclass
class Hierarchical:
    top_turns: Array | np.ndarray  # [2, V] bits: the top nodes where a word turns left, and right
    top_frequencies: Array | np.ndarray  # [H] share of the targets that pass each top node
    segments: Array | np.ndarray  # [S, width] deep paths: 4 × row + _LEFT or _RIGHT; 0 to pad
    bounds: Array | np.ndarray  # [2, V] where each word's segments start, and how many it has
    slots: float = struct.field(pytree_node=False)  # for each target; a slot holds a segment
    pooled: bool = struct.field(
        pytree_node=False, default=True
    )  # No use to devices that share tiles.

    @classmethod
    def of(
        cls, tree: Tree, frequencies: np.ndarray, room: float, one_to_one: bool, pooled: bool = True
    ) -> "Hierarchical":
        """A target has slots for `room` times the segments of an average path."""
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
            top_turns, passing, segments, bounds, room * float(frequencies @ lengths), pooled
        )

    def sizes(self) -> dict[str, int]:
        top = len(self.top_frequencies)
        return {"top_nodes": top, "deep_nodes": max(1, self.bounds.shape[1] - 1 - top)}

    def batch(self, examples: Examples, key: Array) -> tuple[dict[str, Rows], Paths]:
        targets, weights, (tiles, size) = examples.targets, examples.weights, examples.targets.shape
        bits = jnp.take(self.top_turns, targets, 1, mode="clip")[..., None]
        marks = bits >> np.arange(len(self.top_frequencies), dtype=np.uint32) & 1
        marks = marks.astype(jnp.int32).astype(jnp.float32)
        starts, lengths = jnp.take(self.bounds, targets, 1, mode="clip")

        if examples.one_to_one:  # No product ties a path to its tile, so tiles pool their slots.
            top = Turns(*(weights[..., None] * marks))
            lengths = (lengths * (weights > 0)).reshape(1 if self.pooled else tiles, -1)
            starts, pool = starts.reshape(lengths.shape), weights.reshape(lengths.shape)
            owners, depths, scale = _pack(lengths, self.slots, key)
            passing = (scale * jnp.take_along_axis(pool, owners, 1, mode="clip"))[..., None]
            shape: tuple[int, ...] = (*owners.shape, -1)
        else:
            top = Turns(weights @ marks[0], weights @ marks[1])
            owners, depths, scale = _pack(lengths * (weights.sum(1) > 0), self.slots, key)
            on_path = jax.nn.one_hot(owners, size, dtype=jnp.float32, axis=1)
            passing = weights @ (scale[:, None] * on_path)
            shape = (tiles, 1, -1)

        places = jnp.take_along_axis(starts, owners, 1, mode="clip") + depths
        codes = jnp.take(self.segments, places, 0, mode="clip").reshape(shape)
        deep = Turns(*(passing * (codes & 3 == way) for way in (_LEFT, _RIGHT)))
        rows: dict[str, Rows] = {
            "top_nodes": AllRows(weights.sum() * self.top_frequencies),
            "deep_nodes": (codes if examples.one_to_one else codes[:, 0]) >> 2,
        }
        return rows, Paths(top, deep, owners)

    def loss(self, hidden: Array, rows: dict[str, Any], examples: Examples, paths: Paths) -> Array:
        flat = hidden.reshape(-1, hidden.shape[-1])
        top = scores(flat, rows["top_nodes"]).reshape(paths.top.left.shape)
        if examples.one_to_one:
            pools, nodes = len(paths.owners), rows["deep_nodes"]
            owners = paths.owners + len(flat) // pools * jnp.arange(pools, dtype=jnp.int32)[:, None]
            owned = jnp.take(flat, owners.ravel(), 0, mode="clip")
            deep = jnp.einsum("swd,sd->sw", nodes.reshape(-1, *nodes.shape[2:]), owned)
            deep = deep.reshape(nodes.shape[:-1])
        else:
            deep = scores(hidden, rows["deep_nodes"])
        return (
            losses.hierarchical_softmax(top, *paths.top).sum()
            + losses.hierarchical_softmax(deep, *paths.deep).sum()
        )


def _pack(lengths: Array, share: float, key: Array) -> tuple[Array, Array, Array]:
    """Lays paths of `lengths` [n, C] in a ring, and from a random start takes `share` slots a path.

    Returns each slot's path, its depth in that path, and its weight, all [n, slots].
    """
    slots = 8 * max(1, round(share * lengths.shape[1] / 8))
    need = lengths.sum(1, jnp.int32, keepdims=True)
    ring = jnp.maximum(need, slots)
    start = jnp.where(need > slots, integers(key, need.shape, ring), 0)
    owners, depths, used = packed(lengths, slots, start)
    return owners, depths, used * ring.astype(jnp.float32) / slots
