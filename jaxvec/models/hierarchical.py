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
from jaxvec.models.contracts import AllRows, Examples, Rows
from jaxvec.models.products import scores
from jaxvec.pipeline.huffman import Tree
from jaxvec.pipeline.randomness import integers

TOP = 32  # The dense nodes: one bit each in a uint32.


class Turns(NamedTuple):
    """The weight of the targets that turn each way at each node."""

    left: Array
    right: Array


class Paths(NamedTuple):
    top: Turns  # [n, B, TOP]
    deep: Turns  # [n, B, slots], or [n, slots] if one to one
    owners: Array  # [n, slots] the target, counted across tiles, on whose path each slot is


@struct.dataclass
class Hierarchical:
    top_turns: Array | np.ndarray  # [2, V] bits: the top nodes where a word turns left, and right
    top_frequencies: Array | np.ndarray  # [TOP] share of the targets that pass each top node
    codes: Array | np.ndarray  # The deep paths end to end: twice the row, plus 1 for a left turn.
    bounds: Array | np.ndarray  # [2, V] where each word's codes start, and how many it has
    slots: float = struct.field(pytree_node=False)  # for each target

    @classmethod
    def of(cls, tree: Tree, frequencies: np.ndarray, room: float) -> "Hierarchical":
        """A target has slots for `room` times the deep nodes on an average path."""
        deep = tree.nodes >= TOP
        word, depth = np.nonzero((tree.nodes >= 0) & ~deep)
        node, right = tree.nodes[word, depth], (tree.turns[word, depth] < 0).astype(int)
        top_turns = np.zeros((2, len(frequencies)), np.uint32)
        np.add.at(top_turns, (right, word), np.uint32(1) << node.astype(np.uint32))
        passing = np.bincount(node, frequencies[word], TOP).astype(np.float32)
        codes = np.append(2 * (tree.nodes[deep] - TOP) + (tree.turns[deep] > 0), 0)
        lengths = deep.sum(1)
        bounds = np.stack([np.cumsum(lengths) - lengths, lengths])
        slots = room * float(frequencies @ lengths)
        return cls(top_turns, passing, codes.astype(np.int32), bounds.astype(np.int32), slots)

    def sizes(self) -> dict[str, int]:
        return {"top_nodes": TOP, "deep_nodes": max(1, self.bounds.shape[1] - 1 - TOP)}

    def batch(self, examples: Examples, key: Array) -> tuple[dict[str, Rows], Paths]:
        targets, weights = examples.targets, examples.weights
        bits = jnp.take(self.top_turns, targets, 1, mode="clip")[..., None]
        marks = (bits >> np.arange(TOP, dtype=np.uint32) & 1).astype(jnp.int32).astype(jnp.float32)
        top = Turns(
            *(weights[..., None] * m if examples.one_to_one else weights @ m for m in marks)
        )

        starts, lengths = jnp.take(self.bounds, targets, 1, mode="clip")
        lengths *= (weights if examples.one_to_one else weights.sum(1)) > 0
        tiles, size = targets.shape
        slots = 8 * max(1, round(self.slots * size / 8))
        # One to one, no product ties a path to its tile, so all the tiles pool their slots.
        pools = 1 if examples.one_to_one else tiles
        packed = _pack(lengths.reshape(pools, -1), tiles * slots // pools, key)
        owners, depths, scale = (each.reshape(tiles, slots) for each in packed)
        if examples.one_to_one:
            passing = scale * jnp.take(weights, owners, mode="clip")
        else:
            on_path = jax.nn.one_hot(owners, size, dtype=jnp.float32, axis=1)
            passing = weights @ (scale[:, None] * on_path)
            owners += size * jnp.arange(tiles, dtype=jnp.int32)[:, None]
        codes = jnp.take(self.codes, jnp.take(starts, owners, mode="clip") + depths, mode="clip")
        left = passing * ((codes if examples.one_to_one else codes[:, None]) & 1)
        deep = Turns(left, passing - left)
        load = AllRows(weights.sum() * self.top_frequencies)
        return {"top_nodes": load, "deep_nodes": codes >> 1}, Paths(top, deep, owners)

    def loss(self, hidden: Array, rows: dict[str, Any], examples: Examples, paths: Paths) -> Array:
        flat = hidden.reshape(-1, hidden.shape[-1])
        top = scores(flat, rows["top_nodes"]).reshape(paths.top.left.shape)
        if examples.one_to_one:
            deep = (jnp.take(flat, paths.owners, 0, mode="clip") * rows["deep_nodes"]).sum(-1)
        else:
            deep = scores(hidden, rows["deep_nodes"])
        return (
            losses.hierarchical_softmax(top, *paths.top).sum()
            + losses.hierarchical_softmax(deep, *paths.deep).sum()
        )


def _pack(lengths: Array, slots: int, key: Array) -> tuple[Array, Array, Array]:
    """Lays paths of `lengths` [n, C] in a ring, and takes `slots` places from a random start.

    Returns each slot's path, its depth in that path, and its weight, all [n, slots].
    """
    ends = jnp.cumsum(lengths, 1, jnp.int32)
    need = ends[:, -1:]
    ring = jnp.maximum(need, slots)
    start = jnp.where(need > slots, integers(key, need.shape, ring), 0)
    places = start + jnp.arange(slots, dtype=jnp.int32)
    places = jnp.where(places < ring, places, places - ring)
    # A slot's path is the number of ends passed on the way to it.
    crossings = jnp.where(ends > start, ends - start, ends - start + ring)
    marks = jnp.zeros_like(places).at[np.arange(len(ends))[:, None], crossings].add(1, mode="drop")
    passed = (ends <= start).sum(1, jnp.int32, keepdims=True) + jnp.cumsum(marks, 1)
    owners = passed % lengths.shape[1]
    depths = places - jnp.take_along_axis(ends - lengths, owners, 1, mode="clip")
    return owners, depths, (places < need) * ring.astype(jnp.float32) / slots
