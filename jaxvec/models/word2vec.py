"""Word2vec and its kin: a hidden vector is the mean of some rows, and any objective scores it."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.data.randomness import fold
from jaxvec.data.tiles import Tiles
from jaxvec.models.contracts import Examples, Objective, Rows, uniform_tables
from jaxvec.models.products import product
from jaxvec.models.subwords import Bags, Subwords


@struct.dataclass
class Word2vec:
    """`undivided` gives each row in a bag the whole gradient of their mean, as word2vec.c does."""

    objective: Objective
    encoder: Callable[[Tiles, Array], Examples] = struct.field(pytree_node=False)
    words: int = struct.field(pytree_node=False)  # 0 if no word is an input.
    undivided: bool = struct.field(pytree_node=False, default=False)
    documents: int = struct.field(pytree_node=False, default=0)
    subwords: Subwords | None = None

    def shapes(self, dim: int) -> dict[str, tuple[int, int]]:
        grams = self.subwords.rows if self.subwords else 0
        sizes = {"inputs": self.words, "subwords": grams, "documents": self.documents}
        return {
            name: (size, dim) for name, size in (sizes | self.objective.sizes()).items() if size
        }

    def initial_tables(self, dim: int, seed: int) -> dict[str, np.ndarray]:
        return uniform_tables(self.shapes(dim), self.objective, seed)

    def batch(self, tiles: Tiles, key: Array) -> tuple[dict[str, Rows], Any]:
        examples, bags = self.encoder(tiles, fold(key, 0)), None
        outputs, extra = self.objective.batch(examples, fold(key, 1))
        rows: dict[str, Rows | None] = {"inputs": examples.inputs, "documents": examples.documents}
        if self.subwords:
            assert examples.inputs is not None
            rows["subwords"], bags = self.subwords.batch(examples.inputs, fold(key, 2))
        touched = {name: ids for name, ids in rows.items() if ids is not None}
        return {**touched, **outputs}, (examples, bags, extra)

    def loss(self, rows: dict[str, Array], batch: Any) -> tuple[Array, Array]:
        examples, bags, extra = batch
        hidden, sizes = self._means(rows, examples, bags)
        if self.undivided and sizes is not None:
            fixed = jax.lax.stop_gradient(hidden)
            hidden = fixed + sizes * (hidden - fixed)
        return self.objective.loss(hidden, rows, examples, extra), examples.weights.sum()

    def _means(self, rows: dict[str, Array], examples: Examples, bags: Bags) -> tuple[Array, Any]:
        """The hidden vectors [n, B, d], and how many rows each averages; None if just one."""
        if examples.inputs is None:
            return rows["documents"], None
        inputs, sizes = rows["inputs"], None
        if self.subwords:
            inputs, sizes = self.subwords.sums(inputs, rows["subwords"], bags)
        if examples.bags is None:
            return inputs if sizes is None else inputs / sizes, sizes
        sizes = examples.bags.sum(-1, keepdims=True) if sizes is None else examples.bags @ sizes
        sizes = jnp.maximum(sizes + (examples.documents is not None), 1)
        hidden = product(examples.bags / sizes, inputs)
        return hidden if examples.documents is None else hidden + rows["documents"] / sizes, sizes
