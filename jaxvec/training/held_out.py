"""The loss on data that is not trained on."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec.data.blocks import Chunking
from jaxvec.training import devices, sparse
from jaxvec.training.learner import Chunk, Learner
from jaxvec.training.params import Params


@jax.jit
def _sums(learner: Learner, params: Params, data: Array, seed: Array) -> Array:
    chunk = Chunk.of(learner, data, seed, 1, 1, on_cpu=True)

    def add(index: Array, total: Array) -> Array:
        batch = chunk[index]
        loss = sparse.summed(learner.model.loss(params, batch), batch.center_weights)
        return total + jnp.stack([loss, batch.center_weights.sum()]).astype(total.dtype)

    return jax.lax.fori_loop(jnp.int32(0), chunk.steps, add, jnp.zeros(2, jnp.float32))


def mean_loss(learner: Learner, params: Params, chunking: Chunking) -> float | None:
    """For one example, with the same draws every time. On the host, where the tables are whole."""
    learner, params = jax.device_put((learner, params), devices.cpu_mesh(1).devices[0])
    sums = [_sums(learner, params, data, seed) for seed, data in enumerate(chunking.epoch(0, 0))]
    loss, weight = np.sum([np.asarray(each, np.float64) for each in sums], 0)
    return float(loss / weight) if weight else None
