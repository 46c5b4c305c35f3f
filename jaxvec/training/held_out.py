"""The loss on data that is not trained on."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec.data.blocks import Chunking
from jaxvec.data.randomness import fold
from jaxvec.training import devices
from jaxvec.training.rounds import Trainer
from jaxvec.training.step import Table, Tables, gather


@jax.jit
def _sums(trainer: Trainer, tables: Tables, chunk: Array, key: Any) -> Array:
    model, tiling, _ = trainer
    prepared = tiling.prepare(chunk, fold(key, 0))

    def add(index: Array, total: Array) -> Array:
        touched, rest = trainer.batch(prepared, index, key, on_cpu=True)
        return total + jnp.stack(model.loss(gather(tables, touched), rest)).astype(total.dtype)

    return jax.lax.fori_loop(jnp.int32(0), prepared.steps, add, jnp.zeros(2, jnp.float32))


def mean_loss(trainer: Trainer, tables: Tables, feed: Chunking) -> float | None:
    """For one example, with the same draws every time. On the host, where the tables are whole."""
    values = {name: Table(table.values, {}) for name, table in tables.items()}
    trainer, values = jax.device_put((trainer, values), devices.cpu_mesh(1).devices[0])
    sums = [_sums(trainer, values, chunk, key) for key, chunk in enumerate(feed.epoch(0, 0))]
    loss, weight = np.sum([np.asarray(each, np.float64) for each in sums], 0)
    return float(loss / weight) if weight else None
