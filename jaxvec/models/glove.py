"""GloVe: word and context vectors with biases, fitted to the logarithms of the counts."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.data.cell_tiles import CellTiles
from jaxvec.errors import JaxvecError
from jaxvec.models.calling import call_loss, learning_only
from jaxvec.models.contracts import Rows


@struct.dataclass
class Glove:
    """A row's last column is its bias."""

    x_max: float
    alpha: float
    words: int = struct.field(pytree_node=False)
    loss_function: Callable[..., Array] = struct.field(pytree_node=False)

    def shapes(self, dim: int) -> dict[str, tuple[int, int]]:
        return dict.fromkeys(("inputs", "outputs"), (self.words, dim + 1))

    def initial_tables(self, dim: int, seed: int) -> dict[str, np.ndarray]:
        """Uniform on ±0.5/dim, as in Stanford's."""
        generator = np.random.default_rng(seed)
        shapes = self.shapes(dim).items()
        return {name: (generator.random(shape, np.float32) - 0.5) / dim for name, shape in shapes}

    def batch(self, tiles: CellTiles, key: Array) -> tuple[dict[str, Rows], Array]:
        return {"inputs": tiles.words, "outputs": tiles.contexts}, tiles.counts

    def loss(self, rows: dict[str, Any], counts: Array) -> tuple[Array, Array]:
        vectors, biases = rows["inputs"][:, :-1], rows["inputs"][:, -1:]
        # The 1 picks up the context's bias, which spares a pass over the contexts' rows.
        hidden = jnp.concatenate([vectors, jnp.ones_like(biases)], 1)
        scores = jnp.einsum("ncd,nd->nc", rows["outputs"], hidden) + biases
        present = counts > 0
        scores = learning_only(scores, present)
        arguments = {"scores": scores, "counts": jnp.where(present, counts, 1)}
        losses = call_loss(
            self.loss_function, arguments, {"x_max": self.x_max, "alpha": self.alpha}
        )
        if jnp.shape(losses) != scores.shape:
            raise JaxvecError("The loss must return one value for each score, not their sum.")
        return jnp.where(present, losses, 0).sum(), present.sum(dtype=scores.dtype)
