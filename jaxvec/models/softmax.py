"""The full softmax objective: targets against every word."""

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec import losses
from jaxvec.models.contracts import AllRows, Examples, Rows
from jaxvec.models.products import scores, target_scores


@struct.dataclass
class Softmax:
    frequencies: Array | np.ndarray  # [V] of the words as targets

    def sizes(self) -> dict[str, int]:
        return {"outputs": len(self.frequencies)}

    def batch(self, examples: Examples, key: Array) -> tuple[dict[str, Rows], None]:
        return {"outputs": AllRows(examples.weights.sum() * self.frequencies)}, None

    def loss(self, hidden: Array, rows: dict[str, Array], examples: Examples, _: None) -> Array:
        outputs = rows["outputs"]
        targets = jnp.take(outputs, examples.targets, 0, mode="clip")
        positive, weights = target_scores(hidden, targets, examples)
        flat = [each.reshape(-1, each.shape[-1]) for each in (positive, weights, hidden)]
        return losses.softmax(flat[0], flat[1], scores(flat[2], outputs)).sum()
