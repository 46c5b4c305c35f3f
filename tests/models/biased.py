"""A model as a user writes it. The tests also name this file on the command line."""

import dataclasses

import jax
import jax.numpy as jnp

import jaxvec


@dataclasses.dataclass(frozen=True)
class Biased(jaxvec.Model):
    """Skip-gram with a learned scale, and a bias for each context word."""

    negatives: int = 5  # Named like one of jaxvec's flags, so it gets that flag's value.
    start: float = 0.0  # Any other field becomes a flag, and can be swept.

    def init(self, key, vocabulary, dim):
        size = len(vocabulary.words)  # vocabulary.counts is there too.
        return {
            "inputs": jaxvec.Table((jax.random.uniform(key, (size, dim)) - 0.5) / dim**0.5),
            "outputs": jaxvec.Table(jnp.zeros((size, dim))),
            "bias": jaxvec.Table(jnp.zeros(size)),
            "log_scale": jnp.float32(self.start),
        }

    def loss(self, params, batch):
        centers = params["inputs"][batch.centers]  # [..., T, d]

        def score(ids):  # [..., T, C]
            products = jaxvec.scores(centers, params["outputs"][ids])
            return jnp.exp(params["log_scale"]) * products + params["bias"][ids][..., None, :]

        positive, negative = score(batch.contexts), score(batch.negatives)
        return jaxvec.losses.negative_sampling(
            positive, batch.weights, negative, negatives=self.negatives
        )
