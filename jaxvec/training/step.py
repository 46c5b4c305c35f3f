"""The one step of every table model: gather rows, differentiate, scatter-add."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.models.contracts import AllRows, Model, Rows
from jaxvec.training.optimizers import Optimizer, State

_IN_BOUNDS: Any = {"mode": "promise_in_bounds"}
_LOAD_A_MOVE = 4  # Examples whose gradients are taken to add up to a length of 1.


class Table(NamedTuple):
    values: Any  # [rows, d], on a device or on the host
    state: State  # the optimiser's


Tables = dict[str, Table]


@struct.dataclass
class Descent:
    """How gradients become moves."""

    learning_rate: float
    max_move: float  # inf for no cap
    optimizer: Optimizer = struct.field(pytree_node=False)
    schedule: Callable[[Array], Array] = struct.field(pytree_node=False)


def gather(tables: Tables, touched: dict[str, Rows]) -> dict[str, Array]:
    def rows(values: Array, ids: Rows) -> Any:
        if isinstance(ids, AllRows):
            return values
        return jax.tree.map(lambda part: values.at[part].get(**_IN_BOUNDS), ids)

    return {name: rows(tables[name].values, ids) for name, ids in touched.items()}


def scratch_for(tables: Tables) -> dict[str, Array]:
    """A zero for each row. A step resets those it used, so its cost is free of the table's size."""
    return {
        name: jnp.zeros(len(table.values), table.values.dtype) for name, table in tables.items()
    }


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

    If `measure` is set it also returns the batch's [loss, weight, length of all moves before the
    cap], and zeros if not. The update needs only the gradient, and the loss's value would add a
    sixth to the time.
    """
    touched, rest = batch
    gathered = gather(tables, touched)
    loss = only_if(measure, lambda: jnp.stack(model.loss(gathered, rest)))
    # With respect to the rows: the gradient with respect to a table would be dense.
    gradients, _ = jax.grad(model.loss, has_aux=True)(gathered, rest)
    rate = jnp.float32(descent.learning_rate) * jnp.float32(descent.schedule(progress))
    tables, scratch, length = dict(tables), dict(scratch), jnp.zeros(())
    for name, rows in touched.items():
        if isinstance(rows, AllRows):
            tables[name] = _update_all(descent, tables[name], rows.load, gradients[name], rate)
        else:
            tables[name], scratch[name], lengths = _update_rows(
                descent, tables[name], scratch[name], rows, gradients[name], rate
            )
            length += lengths.sum()
    return tables, scratch, jnp.append(loss, measure * rate * length)


def only_if(condition: Array, make: Callable[[], Any]) -> Any:
    """`make()`, or zeros in its shape."""
    return jax.lax.cond(condition, make, lambda: jax.tree.map(jnp.zeros_like, jax.eval_shape(make)))


def _update_rows(
    descent: Descent, table: Table, scratch: Array, rows: Any, gradients: Any, rate: Array
) -> tuple[Table, Array, Array]:
    """Summed moves overshoot on frequent rows, so their lengths may add up to `max_move` only."""
    values = table.values
    parts = [part.ravel() for part in jax.tree.leaves(rows)]
    ids, cuts = jnp.concatenate(parts), np.cumsum([len(part) for part in parts[:-1]], dtype=int)
    directions = [each.reshape(-1, values.shape[1]) for each in jax.tree.leaves(gradients)]
    state = table.state
    if descent.optimizer.update:
        state, joined = descent.optimizer.update(state, ids, jnp.concatenate(directions))
        directions = jnp.split(joined, cuts)
    lengths = jnp.concatenate([jnp.linalg.norm(each, axis=-1) for each in directions])
    scratch = scratch.at[ids].add(lengths, **_IN_BOUNDS)
    rates = jnp.minimum(rate, descent.max_move / scratch.at[ids].get(**_IN_BOUNDS))
    for part, direction, capped in zip(parts, directions, jnp.split(rates, cuts), strict=True):
        values = values.at[part].add(-capped[:, None] * direction, **_IN_BOUNDS)
    # Zeros that depend on the read above, or XLA would copy the scratch to keep that read safe.
    return Table(values, state), scratch.at[ids].set(0 * rates, **_IN_BOUNDS), lengths


def _update_all(descent: Descent, table: Table, load: Array, gradient: Array, rate: Array) -> Table:
    """This gradient arrives summed, which hides the lengths of its moves. The load stands in."""
    state, direction = table.state, gradient
    if descent.optimizer.update:
        state, direction = descent.optimizer.update(state, jnp.arange(len(gradient)), gradient)
    length = jnp.maximum(jnp.linalg.norm(direction, axis=-1), load / _LOAD_A_MOVE)
    rates = jnp.minimum(rate, descent.max_move / length)
    return Table(table.values - rates[:, None] * direction, state)
