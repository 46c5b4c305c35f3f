"""Word2vec: any encoder with any objective."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.models.contracts import Examples, Objective, Rows
from jaxvec.models.products import product
from jaxvec.pipeline.randomness import fold
from jaxvec.pipeline.tiles import Tiles


@struct.dataclass
class Word2vec:
    """`undivided` gives each row in a bag the whole gradient of their mean, as word2vec.c does."""

    objective: Objective
    encoder: Callable[[Tiles, Array], Examples] = struct.field(pytree_node=False)
    words: int = struct.field(pytree_node=False)
    undivided: bool = struct.field(pytree_node=False, default=False)

    def shapes(self, dim: int) -> dict[str, tuple[int, int]]:
        sizes = {"inputs": self.words, **self.objective.sizes()}
        return {name: (size, dim) for name, size in sizes.items()}

    def initial_tables(self, dim: int, seed: int) -> dict[str, np.ndarray]:
        """Inputs are uniform on ±0.5/√dim, and outputs are zero."""
        tables = {name: np.zeros(shape, np.float32) for name, shape in self.shapes(dim).items()}
        np.random.default_rng(seed).random(dtype=np.float32, out=tables["inputs"])
        tables["inputs"] -= 0.5
        tables["inputs"] *= dim**-0.5
        return tables

    def batch(self, tiles: Tiles, key: Array) -> tuple[dict[str, Rows], tuple[Examples, Any]]:
        examples = self.encoder(tiles, fold(key, 0))
        rows, extra = self.objective.batch(examples, fold(key, 1))
        return {"inputs": examples.inputs, **rows}, (examples, extra)

    def loss(self, rows: dict[str, Array], batch: tuple[Examples, Any]) -> tuple[Array, Array]:
        examples, extra = batch
        hidden = rows["inputs"]
        if examples.bags is not None:
            sizes = jnp.maximum(examples.bags.sum(-1, keepdims=True), 1)
            hidden = product(examples.bags / sizes, hidden)
            if self.undivided:
                fixed = jax.lax.stop_gradient(hidden)
                hidden = fixed + sizes * (hidden - fixed)
        return self.objective.loss(hidden, rows, examples, extra), examples.weights.sum()
