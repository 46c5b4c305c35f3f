"""Row-wise update rules, which touch only the rows in a batch. Optax has no sparse update."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxvec.training.sharding import Columns

State = dict[str, Any]  # Each array has one entry for each row of the table.

_B1, _B2, _EPSILON = 0.9, 0.999, 1e-8


class Optimizer(NamedTuple):
    """`update(state, ids [n], gradients [n, d], columns)` gives a new state and directions [n, d].

    The step moves the rows against the directions, and sums over an id that repeats. With no
    `update` the directions are the gradients.
    """

    init: Callable[[tuple[int, int]], State]
    update: Callable[[State, Array, Array, Columns], tuple[State, Array]] | None
    summed: tuple[str, ...] = ()  # State whose changes add up over replicas; the rest is averaged.


def _adagrad_init(shape: tuple[int, int]) -> State:
    return {"squares": np.ones(shape[0], np.float32)}


def _adagrad(state: State, ids: Array, gradients: Array, columns: Columns) -> tuple[State, Array]:
    """One sum a row, of mean squared gradients. Each occurrence of an id adds its own."""
    squares = state["squares"].at[ids].add(columns.row_sums(gradients**2) / columns.width)
    return {"squares": squares}, gradients / jnp.sqrt(squares[ids])[:, None]


def _adam_init(shape: tuple[int, int]) -> State:
    shapes = {"first": shape, "second": shape, "steps": shape[:1]}
    return {name: np.zeros(each, np.float32) for name, each in shapes.items()}


def _adam(state: State, ids: Array, gradients: Array, columns: Columns) -> tuple[State, Array]:
    """Lazy Adam: a row takes one step on its summed gradient, and none if that is zero."""
    size = len(state["steps"])
    distinct, inverse = jnp.unique(ids, return_inverse=True, size=len(ids), fill_value=size)
    gradient = jnp.zeros_like(gradients).at[inverse].add(gradients)
    first = _B1 * state["first"][distinct] + (1 - _B1) * gradient
    second = _B2 * state["second"][distinct] + (1 - _B2) * gradient**2
    steps = state["steps"][distinct] + 1
    scale = jnp.sqrt(second / (1 - _B2 ** steps[:, None])) + _EPSILON
    direction = first / (1 - _B1 ** steps[:, None]) / scale

    touched = columns.row_sums(abs(gradient)) > 0
    written = jnp.where(touched, distinct, size)
    new = {"first": first, "second": second, "steps": steps}
    state = {name: state[name].at[written].set(new[name], mode="drop") for name in state}
    share = touched / jnp.bincount(inverse, length=len(ids)).clip(1).astype(gradients.dtype)
    return state, (direction * share[:, None])[inverse]


OPTIMIZERS = {
    "sgd": Optimizer(lambda shape: {}, None),
    "adagrad": Optimizer(_adagrad_init, _adagrad, summed=("squares",)),
    "adam": Optimizer(_adam_init, _adam, summed=("steps",)),
}

# From the run's progress, 0 to 1, to the factor on the rate.
SCHEDULES: dict[str, optax.Schedule] = {
    "linear": optax.linear_schedule(1.0, 1e-4, 1),
    "cosine": optax.cosine_decay_schedule(1.0, 1),
    "constant": optax.constant_schedule(1.0),
}
