"""The hierarchical softmax objective, on a Huffman tree.

The heaviest nodes lie on most paths, so they are one dense product with no gather. The rest of a
tile's paths are packed end to end into a fixed number of slots. Where they do not fit, a random
stretch of them is taken and weighted up, which leaves the expected loss as it is.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec import losses
from jaxvec.models.contracts import AllRows, Examples, Rows
from jaxvec.models.products import scores
from jaxvec.pipeline.huffman import Tree
from jaxvec.pipeline.randomness import integers


class Turns(NamedTuple):
    """For each hidden vector and node, the weight of the targets that turn each way there."""

    left: Array
    right: Array


@struct.dataclass
class Hierarchical:
    top_turns: Array | np.ndarray  # [V, H] each word's turn at each top node, or 0
    top_frequencies: Array | np.ndarray  # [H] share of the targets that pass each top node
    paths: Array | np.ndarray  # [V, L] the deep nodes: twice the row, plus 1 for a left turn
    lengths: Array | np.ndarray  # [V] deep nodes on each path
    slots: int = struct.field(pytree_node=False)

    @classmethod
    def of(
        cls, tree: Tree, frequencies: np.ndarray, tile_size: int, top: int = 64, room: float = 1.0
    ) -> "Hierarchical":
        """`top` nodes are dense, and a tile has slots for `room` times its mean need."""
        top = max(1, min(top, len(frequencies) - 1))
        deep = tree.nodes >= top
        word, depth = np.nonzero((tree.nodes >= 0) & ~deep)
        top_turns = np.zeros((len(frequencies), top), np.int8)
        top_turns[word, tree.nodes[word, depth]] = tree.turns[word, depth]
        passing = np.bincount(tree.nodes[word, depth], frequencies[word], top).astype(np.float32)
        paths = np.where(deep, 2 * (tree.nodes - top) + (tree.turns > 0), 0).astype(np.int32)
        lengths = deep.sum(1, np.int32)
        slots = max(1, round(room * tile_size * float(frequencies @ lengths) / 8)) * 8
        return cls(top_turns, passing, paths[:, : max(1, lengths.max())], lengths, slots)

    def sizes(self) -> dict[str, int]:
        words, top = self.top_turns.shape
        return {"top_nodes": top, "deep_nodes": max(1, words - 1 - top)}

    def batch(self, examples: Examples, key: Array) -> tuple[dict[str, Rows], tuple[Turns, Turns]]:
        targets, weights = examples.targets, examples.weights

        def spread(marks: Array) -> Array:
            """Sums [n, C, N] marks over each hidden vector's targets: [n, B, N]."""
            return weights[..., None] * marks if examples.one_to_one else weights @ marks

        turns = jnp.take(self.top_turns, targets, 0, mode="clip")
        top = Turns(*(spread((turns == way).astype(jnp.float32)) for way in (1, -1)))

        used = (weights if examples.one_to_one else weights.sum(1)) > 0
        lengths = jnp.take(self.lengths, targets, mode="clip") * used
        ends = jnp.cumsum(lengths, 1, jnp.int32)
        need = jnp.maximum(ends[:, -1:], self.slots)
        places = integers(key, need.shape, need) + jnp.arange(self.slots, dtype=jnp.int32)
        places = jnp.where(places < need, places, places - need)
        depths = places[:, None] - (ends - lengths)[..., None]
        owns = (depths >= 0) & (depths < lengths[..., None])  # [n, C, slots]
        entries = (owns * (targets[..., None] * self.paths.shape[1] + depths)).sum(1)
        codes = jnp.take(self.paths.ravel(), entries, mode="clip")
        passing = spread(owns * (need / self.slots).astype(jnp.float32)[..., None])
        left = passing * (codes % 2)[:, None]

        load = AllRows(weights.sum() * self.top_frequencies)
        return {"top_nodes": load, "deep_nodes": codes // 2}, (top, Turns(left, passing - left))

    def loss(
        self, hidden: Array, rows: dict[str, Array], _: Examples, turns: tuple[Turns, Turns]
    ) -> Array:
        top, deep = turns
        flat = scores(hidden.reshape(-1, hidden.shape[-1]), rows["top_nodes"])
        return (
            losses.hierarchical_softmax(flat.reshape(top.left.shape), *top).sum()
            + losses.hierarchical_softmax(scores(hidden, rows["deep_nodes"]), *deep).sum()
        )
