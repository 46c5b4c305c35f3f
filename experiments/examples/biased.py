"""A model as a user would write it, for `--model=experiments/examples/biased.py:Biased`."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

import jaxvec


@dataclasses.dataclass(frozen=True)
class Biased(jaxvec.Model):
    """Skip-gram with a learned scale, and a bias for each context word."""

    negatives: int = 5
    start: float = 0.0

    def init(self, key: Array, vocabulary: Any, dim: int) -> dict[str, Any]:
        size = len(vocabulary.words)
        return {
            "inputs": jaxvec.Table((jax.random.uniform(key, (size, dim)) - 0.5) / dim**0.5),
            "outputs": jaxvec.Table(jnp.zeros((size, dim))),
            "bias": jaxvec.Table(jnp.zeros(size)),
            "log_scale": jnp.float32(self.start),
        }

    def loss(self, params: dict[str, Any], batch: jaxvec.Batch) -> Array:
        centers = params["inputs"][batch.centers]

        def score(ids: Array) -> Array:
            products = jaxvec.scores(centers, params["outputs"][ids])
            return jnp.exp(params["log_scale"]) * products + params["bias"][ids][..., None, :]

        positive, negative = score(batch.contexts), score(batch.negatives)
        return jaxvec.losses.negative_sampling(
            positive, batch.weights, negative, negatives=self.negatives
        )
