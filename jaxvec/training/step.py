"""The one step of every table model: gather rows, differentiate, scatter-add."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.models.contracts import AllRows, Model, Rows
from jaxvec.optimizers import Optimizer, State
from jaxvec.training.sharding import Columns

_IN_BOUNDS: Any = {"mode": "promise_in_bounds"}
_LOAD_A_MOVE = 4  # Examples whose gradients are taken to add up to a length of 1.


class Table(NamedTuple):
    values: Any  # [rows, d], on a device or on the host
    state: State  # the optimiser's


Tables = dict[str, Table]


class Measured(NamedTuple):
    """Sums over examples."""

    loss: Any = 0.0
    weight: Any = 0.0
    moves: Any = 0.0  # Their lengths before the cap.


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
    measure: Array | bool,
    *,
    axis_name: str | None = None,
    width: int | None = None,
) -> tuple[Tables, dict[str, Array], Measured]:
    """One update on `batch`, as `model.batch` made it, at `progress` (0 to 1) through the run.

    What it measures is zero unless `measure` is set. The update needs only the gradient, and the
    loss's value would add a sixth to the time.

    Under `shard_map` or `pmap` with an `axis_name`, every device gets its `columns.part` of the
    tables, whose whole rows have `width` entries, all of the batch's ids, and its
    `columns.own_tiles` of the rest. Each measures its share.
    """
    touched, rest = batch
    columns = Columns(axis_name, width or next(iter(tables.values())).values.shape[1])
    whole, trade_back = jax.vjp(
        lambda own: columns.whole_rows(touched, own), gather(tables, touched)
    )
    loss, weight = only_if(measure, lambda: jnp.stack(model.loss(whole, rest)))
    # With respect to the rows: the gradient with respect to a table would be dense.
    (gradients,) = trade_back(jax.grad(model.loss, has_aux=True)(whole, rest)[0])
    rate = jnp.float32(descent.learning_rate) * jnp.float32(descent.schedule(progress))
    tables, scratch, length = dict(tables), dict(scratch), jnp.zeros(())
    for name, rows in touched.items():
        if isinstance(rows, AllRows):
            tables[name] = _update_all(
                descent, columns, tables[name], rows.load, gradients[name], rate
            )
        else:
            tables[name], scratch[name], lengths = _update_rows(
                descent, columns, tables[name], scratch[name], rows, gradients[name], rate
            )
            length += lengths.sum()
    return tables, scratch, Measured(loss, weight, measure * rate * length / columns.devices)


def only_if(condition: Array | bool, make: Callable[[], Any]) -> Any:
    """`make()`, or zeros in its shape. A Python bool leaves no branch in the program."""

    def zeros() -> Any:
        return jax.tree.map(jnp.zeros_like, jax.eval_shape(make))

    if isinstance(condition, bool):
        return make() if condition else zeros()
    return jax.lax.cond(condition, make, zeros)


def _update_rows(
    descent: Descent,
    columns: Columns,
    table: Table,
    scratch: Array,
    rows: Any,
    gradients: Any,
    rate: Array,
) -> tuple[Table, Array, Array]:
    """Summed moves overshoot on frequent rows, so their lengths may add up to `max_move` only."""
    values = table.values
    parts = [part.ravel() for part in jax.tree.leaves(rows)]
    ids, cuts = jnp.concatenate(parts), np.cumsum([len(part) for part in parts[:-1]], dtype=int)
    directions = [each.reshape(-1, values.shape[1]) for each in jax.tree.leaves(gradients)]
    state = table.state
    if descent.optimizer.update:
        state, joined = descent.optimizer.update(state, ids, jnp.concatenate(directions), columns)
        directions = jnp.split(joined, cuts)
    lengths = jnp.concatenate([_lengths(columns, each) for each in directions])
    scratch = scratch.at[ids].add(lengths, **_IN_BOUNDS)
    rates = jnp.minimum(rate, descent.max_move / scratch.at[ids].get(**_IN_BOUNDS))
    rates = rates.astype(values.dtype)
    for part, direction, capped in zip(parts, directions, jnp.split(rates, cuts), strict=True):
        values = values.at[part].add(-capped[:, None] * direction, **_IN_BOUNDS)
    # Zeros that depend on the read above, or XLA would copy the scratch to keep that read safe.
    return Table(values, state), scratch.at[ids].set(0 * rates, **_IN_BOUNDS), lengths


def _update_all(
    descent: Descent, columns: Columns, table: Table, load: Array, gradient: Array, rate: Array
) -> Table:
    """This gradient arrives summed, which hides the lengths of its moves. The load stands in."""
    state, direction = table.state, gradient
    if descent.optimizer.update:
        state, direction = descent.optimizer.update(
            state, jnp.arange(len(gradient)), gradient, columns
        )
    length = jnp.maximum(_lengths(columns, direction), load / _LOAD_A_MOVE)
    rates = jnp.minimum(rate, descent.max_move / length).astype(gradient.dtype)
    return Table(table.values - rates[:, None] * direction, state)


def _lengths(columns: Columns, rows: Array) -> Array:
    return jnp.sqrt(columns.row_sums(rows * rows))
