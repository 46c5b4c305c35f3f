"""Skip-thought (Kiros et al. 2015): a sentence's vector predicts the sentences on either side.

The network's weights lie flat in one table that every step touches, so the step, the optimisers,
checkpoints and devices treat them as any other rows.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from flax import struct
from jax import Array

from jaxvec.models.contracts import AllRows, Examples, Objective, Rows, uniform_tables
from jaxvec.models.gru import Gru


class Network(nn.Module):
    size: int
    dim: int

    def setup(self) -> None:
        self.encoder, self.decoders = Gru(self.size), [Gru(self.size), Gru(self.size)]
        self.projection = nn.Dense(self.dim - 1, use_bias=False)

    def encode(self, words: Array, lengths: Array, state: Array) -> Array:
        """The state [n, size] after `lengths` more of the `words` [n, L, d]."""
        states = self.encoder(words.swapaxes(0, 1), state)
        last = states[jnp.clip(lengths, 1, len(states)) - 1, jnp.arange(len(state))]
        return jnp.where(lengths[:, None] > 0, last, state)

    def __call__(self, words: Array, lengths: Array) -> Array:
        """From a sentence and its neighbours, [n, 3, L, d], what predicts theirs, [n, 2L, d]."""
        start = jnp.zeros((len(words), self.size), words.dtype)
        thought = self.encode(words[:, 0], lengths, start)
        before = jnp.pad(words[:, 1:, :-1], [(0, 0), (0, 0), (1, 0), (0, 0)])
        states = [
            decoder(before[:, side].swapaxes(0, 1), start, thought)
            for side, decoder in enumerate(self.decoders)
        ]
        hidden = self.projection(jnp.concatenate(states)).swapaxes(0, 1)
        # The 1 makes the outputs' last column a bias. Without one, the states saturate to be it.
        return jnp.pad(hidden, [(0, 0), (0, 0), (0, 1)], constant_values=1)

    @nn.nowrap
    def drawn(self, seed: int) -> Any:
        example = jnp.zeros((1, 3, 2, self.dim)), jnp.zeros(1, jnp.int32)
        return self.init(jax.random.key(seed), *example)

    @nn.nowrap
    def unpacked(self, table: Array) -> Any:
        """The weights that lie flat in `table`."""
        shapes, tree = jax.tree.flatten(jax.eval_shape(self.drawn, 0))
        parts = jnp.split(table.ravel(), np.cumsum([each.size for each in shapes]))
        return jax.tree.unflatten(
            tree, [p.reshape(s.shape) for p, s in zip(parts, shapes, strict=False)]
        )


@struct.dataclass
class SkipThought:
    """A tile is one record: a sentence, the one before and the one after, as ids + 1, 0 to pad."""

    objective: Objective
    words: int = struct.field(pytree_node=False)
    network: Network = struct.field(pytree_node=False)

    def shapes(self, dim: int) -> dict[str, tuple[int, int]]:
        weights = sum(each.size for each in jax.tree.leaves(jax.eval_shape(self.network.drawn, 0)))
        sizes = {"inputs": self.words, "network": math.ceil(weights / dim)}
        return {name: (size, dim) for name, size in (sizes | self.objective.sizes()).items()}

    def initial_tables(self, dim: int, seed: int) -> dict[str, np.ndarray]:
        tables = uniform_tables(self.shapes(dim), self.objective, seed)
        tables["inputs"] *= dim**0.5
        drawn = jax.tree.leaves(jax.jit(self.network.drawn)(seed))
        weights = np.concatenate([np.ravel(each) for each in drawn])
        tables["network"].ravel()[: len(weights)] = weights
        return tables

    def batch(self, records: Array, key: Array) -> tuple[dict[str, Rows], Any]:
        sentences = records.reshape(len(records), 3, -1)
        ids, present = jnp.maximum(sentences - 1, 0), sentences > 0
        targets, weights = (each[:, 1:].reshape(len(ids), -1) for each in (ids, present))
        examples = Examples(None, None, targets, weights.astype(jnp.float32))
        outputs, extra = self.objective.batch(examples, key)
        touched = {"inputs": ids, "network": AllRows(jnp.zeros(())), **outputs}
        return touched, (examples, present[:, 0].sum(1), extra)

    def loss(self, rows: dict[str, Array], batch: Any) -> tuple[Array, Array]:
        examples, lengths, extra = batch
        weights = self.network.unpacked(rows["network"])
        hidden: Any = self.network.apply(weights, rows["inputs"], lengths)
        return self.objective.loss(hidden, rows, examples, extra), examples.weights.sum()
