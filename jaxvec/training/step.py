"""The one step of every table model: gather rows, differentiate, scatter-add."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxvec.models.contracts import AllRows, Model, Rows
from jaxvec.training.optimizers import Optimizer, State

_IN_BOUNDS: Any = {"mode": "promise_in_bounds"}
_MAX_LOAD = float(os.environ.get("LOAD", 4))


class Table(NamedTuple):
    values: Array  # [rows, d]
    state: State  # the optimiser's


Tables = dict[str, Table]


@struct.dataclass
class Descent:
    """How gradients become moves."""

    learning_rate: float
    max_move: float  # inf for no cap
    optimizer: Optimizer = struct.field(pytree_node=False)
    schedule: Callable[[Array], Array] = struct.field(pytree_node=False)


def _gather(tables: Tables, touched: dict[str, Rows]) -> dict[str, Array]:
    def rows(values: Array, ids: Rows) -> Array:
        return values if isinstance(ids, AllRows) else values.at[ids].get(**_IN_BOUNDS)

    return {name: rows(tables[name].values, ids) for name, ids in touched.items()}


def scratch_for(tables: Tables) -> dict[str, Array]:
    """A zero for each row. A step resets those it used, so its cost is free of the table's size."""
    return {name: jnp.zeros(len(table.values), table.values.dtype) for name, table in tables.items()}


def step(
    model: Model,
    descent: Descent,
    tables: Tables,
    scratch: dict[str, Array],
    batch: tuple[dict[str, Rows], Any],
    progress: Array,
    measure: Array,
) -> tuple[Tables, dict[str, Array], Array]:
    """One update on `batch`, as `model.batch` made it, at `progress` (0 to 1) through the run.

    Also returns the batch's [loss, weight] if `measure` is set, and zeros if not. The update needs
    only the gradient, and the loss's value would add a sixth to the time.
    """
    touched, rest = batch
    gathered = _gather(tables, touched)
    loss = only_if(measure, lambda: jnp.stack(model.loss(gathered, rest)))
    # With respect to the rows: the gradient with respect to a table would be dense.
    gradients, _ = jax.grad(model.loss, has_aux=True)(gathered, rest)
    rate = descent.learning_rate * descent.schedule(progress)
    tables, scratch = dict(tables), dict(scratch)
    for name, rows in touched.items():
        tables[name], scratch[name] = _update(
            descent, tables[name], scratch[name], rows, gradients[name], rate
        )
    return tables, scratch, loss


def only_if(condition: Array, make: Callable[[], Any]) -> Any:
    """`make()`, or zeros in its shape."""
    return jax.lax.cond(condition, make, lambda: jax.tree.map(jnp.zeros_like, jax.eval_shape(make)))


def _update(
    descent: Descent, table: Table, scratch: Array, rows: Rows, gradients: Array, rate: Array
) -> tuple[Table, Array]:
    """Summed moves overshoot on frequent rows, so their lengths may add up to `max_move` only."""
    values = table.values
    ids = jnp.arange(len(values)) if isinstance(rows, AllRows) else rows.ravel()
    state, directions = descent.optimizer.update(table.state, ids, gradients.reshape(len(ids), -1))
    lengths = jnp.linalg.norm(directions, axis=-1)
    if isinstance(rows, AllRows):
        # These gradients arrive summed, which hides how many moves they are made of.
        rate = jnp.minimum(rate, jnp.minimum(descent.max_move / lengths, _MAX_LOAD * descent.max_move / rows.load))
        return Table(values - rate[:, None] * directions, state), scratch
    scratch = scratch.at[ids].add(lengths, **_IN_BOUNDS)
    rate = jnp.minimum(rate, descent.max_move / scratch.at[ids].get(**_IN_BOUNDS))
    values = values.at[ids].add(-rate[:, None] * directions, **_IN_BOUNDS)
    # Zeros that depend on the read above, or XLA would copy the scratch to keep that read safe.
    return Table(values, state), scratch.at[ids].set(0 * rate, **_IN_BOUNDS)
