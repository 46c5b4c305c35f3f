"""Finds out by tracing which of the trainer's shortcuts leave a user's loss as it is."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxvec.data.batches import Batch
from jaxvec.data.datasets import Dataset
from jaxvec.models.products import OnlyScored
from jaxvec.runs import made_up
from jaxvec.runs.made_up import Leaves
from jaxvec.training.learner import Learner
from jaxvec.training.params import Params


def is_linear_in_weights(learner: Learner, data: Dataset, start: Leaves) -> bool:
    """Whether the loss is a weighted sum over contexts. Only then may tiles cut windows apart."""

    def transposed(tiles: Batch, params: Params) -> Any:
        def total(weights: Array) -> Array:
            batch = made_up.batch(
                learner, tiles.replace(weights=weights, center_weights=weights.sum(-1))
            )
            return jnp.sum(learner.model.loss(params, batch))

        return jax.linear_transpose(total, tiles.weights)(jnp.float32(1))

    return _traces(transposed, made_up.tiles(learner, data), learner.structure.plain(*start))


@dataclass(frozen=True)
class _OnlyScoredTable:
    values: Array

    def __getitem__(self, ids: Array) -> OnlyScored:
        return OnlyScored(self.values[jnp.asarray(ids)])


def only_scores(learner: Learner, data: Dataset, start: Leaves, names: Collection[str]) -> bool:
    """Whether the rows of these tables meet nothing but each other, in `jaxvec.scores`."""
    structure = learner.structure

    def losses(tiles: Batch, tables: dict[str, Array], dense: dict[str, Array]) -> Array:
        own = {
            name: _OnlyScoredTable(values)
            if name in names
            else values.reshape(structure.shape(name))
            for name, values in tables.items()
        }
        return learner.model.loss(structure.join(own | dense), made_up.batch(learner, tiles))

    return _traces(losses, made_up.tiles(learner, data), *start)


def _traces(function: Callable, *arguments: Any) -> bool:
    try:
        jax.eval_shape(function, *arguments)
    except Exception:  # JAX has many ways to refuse. A mistake in the model is named by its checks.
        return False
    return True
