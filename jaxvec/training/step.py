"""The one step of every trained model: look rows up, differentiate, and add the updates."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, Self

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.data.batches import Batch
from jaxvec.optimizers import Arrays, OptimizerState, RowOptimizer, Rows
from jaxvec.training import sharding, sparse
from jaxvec.training.params import Params, Structure
from jaxvec.training.sharding import Columns
from jaxvec.training.sparse import Lookup

_IN_BOUNDS: Any = {"mode": "promise_in_bounds"}
_EXAMPLES_PER_NORM = 4  # Examples whose gradients are taken to add up to a length of 1.

Project = Callable[[str, Array], Array]


class Trainable(Protocol):
    """What training needs of a `jaxvec.Model`."""

    def with_constants(self, constants: Any) -> Self: ...

    def prepare(self, batch: Batch) -> Batch: ...

    def loss(self, params: Params, batch: Batch) -> Array: ...

    def project(self, name: str, rows: Array) -> Array: ...


class TableState(NamedTuple):
    values: Any  # [rows, width], on a device or on the host
    opt_state: Arrays  # Each array has an entry or a row for each row.


class State(NamedTuple):
    """The parameters and the optimisers' state. All but `tables` is whole on every device."""

    tables: dict[str, TableState]
    dense: Arrays
    dense_opt_state: Arrays
    counters: dict[str, Arrays]  # For each table, the optimiser's state that is not by row.
    scratch: dict[str, tuple[Array, Array]] | None = None  # Only between steps: see with_scratch.


class Metrics(NamedTuple):
    """Sums over examples."""

    loss: Any = 0.0
    weight: Any = 0.0
    update_norms: Any = 0.0  # Of the rows' updates, before the cap.
    stray_ids: Any = 0.0  # That lie outside their tables.


@struct.dataclass
class UpdateRule:
    """How gradients become updates."""

    learning_rate: float
    dense_learning_rate: float
    max_move: float  # inf for no cap
    optimizer: RowOptimizer = struct.field(pytree_node=False)
    dense_optimizer: Any = struct.field(pytree_node=False)  # OptaxOnLeaves, if anything is dense
    schedule: Callable[[Array], Array] = struct.field(pytree_node=False)

    def init(self, tables: Arrays, dense: Arrays) -> State:
        """The state at the start, on the host, from what `Structure.split` gives."""
        states = {name: self.optimizer.init(name, values) for name, values in tables.items()}
        return State(
            {name: TableState(tables[name], each.by_row) for name, each in states.items()},
            dense,
            jax.tree.map(np.asarray, self.dense_optimizer.init(dense)) if dense else {},
            {name: each.scalars for name, each in states.items()},
        )


def besides_tables(function: Callable[[Any], Any], state: State) -> State:
    """Applies `function` to every array of the state that is not by row."""
    return jax.tree.map(function, state._replace(tables={}))._replace(tables=state.tables)


def with_scratch(state: State) -> State:
    """Adds two zeros for each row. A step resets those it used, so it never passes over a table."""
    scratch = {
        name: (jnp.zeros(len(values), values.dtype), jnp.zeros(len(values), jnp.int32))
        for name, (values, _) in state.tables.items()
    }
    return state._replace(scratch=scratch)


def step(
    model: Trainable,
    structure: Structure,
    rule: UpdateRule,
    state: State,
    batch: Batch,
    measure: Array | bool = True,
    axis_name: str | None = None,
) -> tuple[State, Metrics]:
    """One update on a batch.

    Args:
      model: its `loss` is differentiated, and its `project` gets the rows that have moved.
      structure: of the model's parameters.
      rule: the optimisers and their rates.
      state: with its scratch.
      batch: under an `axis_name`, this device's share of it.
      measure: whether to compute the metrics. The update needs only the gradient, and the loss's
        value would add a sixth to the time.
      axis_name: of the devices across which the tables are split by column, if they are.

    Returns:
      The new state, and this device's share of the metrics, or zeros unless `measure` is set.
    """
    columns = {
        name: Columns(axis_name, structure.width(name), table.values.shape[1])
        for name, table in state.tables.items()
    }
    traced = sparse.trace(
        lambda params: sparse.summed(model.loss(params, batch), batch.center_weights),
        structure if axis_name else _as_held(structure, columns),
        state.dense,
        lambda name, lookup: columns[name].gather(state.tables[name].values, lookup),
    )

    def measured() -> tuple[Array, Array]:
        strays = (
            ((ids < 0) | (ids >= structure.shape(name)[0])).sum(dtype=jnp.float32)
            for name, lookups in traced.lookups.items()
            for ids, _ in lookups
            if ids is not None
        )
        return traced.loss(traced.rows, state.dense), sum(strays, jnp.float32(0))

    value, strays = only_if(measure, measured)
    common = (
        sharding.common_lookups(model.loss, structure, state.dense, batch) if axis_name else set()
    )
    row_grads, dense_grads = jax.grad(traced.loss, (0, 1))(traced.rows, state.dense)

    factor = jnp.float32(rule.schedule(batch.progress))
    rate, old, norms = jnp.float32(rule.learning_rate) * factor, state, jnp.zeros(())
    gradients = {}
    for name in (name for name, lookups in traced.lookups.items() if lookups):
        lookups = traced.lookups[name]
        grads = list(map(columns[name].trade_back, lookups, row_grads[name]))
        for place in (place for table, place in common if table == name):
            grads[place] = sharding.counted_once(lookups[place], grads[place])
        gradients[name] = _TableGradient.of(state.tables[name].values, lookups, grads)
    squares = sharding.totals([_squares(each.grads) for each in gradients.values()], axis_name)
    for (name, gradient), squared_norms in zip(gradients.items(), squares, strict=True):
        state, own_norms = _update_table(
            rule, rate, state, name, columns[name], gradient, squared_norms
        )
        table, ids = state.tables[name], jnp.concatenate(gradient.ids)
        values = projected(model.project, structure, name, columns[name], table.values, ids)
        state.tables[name] = table._replace(values=values)
        norms += own_norms
    if state.dense:
        state = _update_dense(rule, factor, state, sharding.total(dense_grads, axis_name))

    weight = batch.center_weights.sum()
    state = _unless_empty(sharding.total(weight, axis_name) > 0, state, old)
    norms *= rate / sharding.total(1, axis_name)
    return state, Metrics(value, measure * weight, measure * norms, strays)


def only_if(condition: Array | bool, make: Callable[[], Any]) -> Any:
    """`make()`, or zeros in its shape. A Python bool leaves no branch in the program."""
    make = jax.jit(make, inline=True)  # So that it is traced once, for its shape too.

    def zeros() -> Any:
        return jax.tree.map(jnp.zeros_like, make.eval_shape())

    if isinstance(condition, bool):
        return make() if condition else zeros()
    return jax.lax.cond(condition, make, zeros)


def _as_held(structure: Structure, columns: Mapping[str, Columns]) -> Structure:
    """A model whose tables are padded sees the padding."""
    padded = {name: each.held for name, each in columns.items() if each.held != each.width}
    shapes = zip(structure.names, structure.shapes, strict=True)
    return structure._replace(
        shapes=tuple((shape[0], padded[n]) if n in padded else shape for n, shape in shapes)
    )


class _TableGradient(NamedTuple):
    """A table's gradient, as the ids [n] and the rows [n, columns] of each of its look-ups."""

    ids: list[Array]
    grads: list[Array]
    uses: Array | None  # If the table is used whole. It then has one look-up, of all its rows.

    @classmethod
    def of(cls, values: Array, lookups: list[Lookup], grads: list[Array]) -> "_TableGradient":
        grads = [each.reshape(-1, values.shape[1]) for each in grads]
        if not (uses := [each.uses for each in lookups if each.uses is not None]):
            return cls([each.ids.ravel() for each in lookups if each.ids is not None], grads, None)
        total = jnp.zeros_like(values)
        for (ids, _), grad in zip(lookups, grads, strict=True):
            total = total + grad if ids is None else total.at[ids.ravel()].add(grad, **_IN_BOUNDS)
        return cls([jnp.arange(len(values))], [total], sum(uses[1:], uses[0]))


def _squares(parts: list[Array]) -> Array:
    """[n] the summed squares of each row, over the columns that this device holds."""
    return jnp.concatenate([(each * each).sum(-1) for each in parts])


def _update_table(
    rule: UpdateRule,
    rate: Array,
    state: State,
    name: str,
    columns: Columns,
    gradient: _TableGradient,
    squared_norms: Array,
) -> tuple[State, Array]:
    """The new state, and the total norm of the directions of the rows that were looked up."""
    assert state.scratch
    (values, by_row), (scratch, places) = state.tables[name], state.scratch[name]
    parts, grads, uses = gradient
    ids, cuts = jnp.concatenate(parts), np.cumsum([len(part) for part in parts[:-1]], dtype=int)
    rows = Rows(name, ids, jnp.concatenate(grads), squared_norms, values, columns)
    before = OptimizerState(by_row, state.counters[name], places)
    (vectors, scales), new = rule.optimizer.update(rows, before)
    # The look-ups' gradients are joined only if the optimiser needs that, since it is a copy.
    directions = grads if vectors is None else jnp.split(vectors, cuts)
    if vectors is not None:
        squared_norms = sharding.total(_squares(directions), columns.axis_name)
    norms = scales * jnp.sqrt(squared_norms)

    # Summed updates overshoot on frequent rows, so their norms may add up to `max_move` only.
    if uses is not None:
        # That gradient arrives summed. Estimate its parts' norms from the expected uses.
        rates = jnp.minimum(rate, rule.max_move / jnp.maximum(norms, uses / _EXAMPLES_PER_NORM))
        values -= (scales * rates).astype(values.dtype)[:, None] * directions[0]
    else:
        scratch = scratch.at[ids].add(norms, **_IN_BOUNDS)
        rates = jnp.minimum(rate, rule.max_move / scratch.at[ids].get(**_IN_BOUNDS))
        rates = (scales * rates).astype(values.dtype)
        for part, direction, capped in zip(parts, directions, jnp.split(rates, cuts), strict=True):
            values = values.at[part].add(-capped[:, None] * direction, **_IN_BOUNDS)
        # Zeros that depend on the read above, or XLA would copy the scratch to keep that read safe.
        scratch = scratch.at[ids].set(0 * rates, **_IN_BOUNDS)

    assert new.places is not None
    state = state._replace(
        tables=state.tables | {name: TableState(values, new.by_row)},
        counters=state.counters | {name: new.scalars},
        scratch=state.scratch | {name: (scratch, new.places)},
    )
    return state, norms.sum() if uses is None else jnp.zeros(())


def projected(
    project: Project, structure: Structure, name: str, columns: Columns, values: Array, ids: Array
) -> Array:
    """A table's values, with the model's `project` applied to the rows at `ids`."""
    rows = columns.whole(values[ids]).reshape(len(ids), *structure.shape(name)[1:])
    if (new := project(name, rows)) is rows:
        return values
    return values.at[ids].set(columns.own(new.reshape(len(ids), -1).astype(values.dtype)))


def _update_dense(rule: UpdateRule, factor: Array, state: State, grads: Arrays) -> State:
    directions, opt_state = rule.dense_optimizer.update(grads, state.dense_opt_state, state.dense)
    rate = jnp.float32(rule.dense_learning_rate) * factor
    dense = {name: each - rate * directions[name] for name, each in state.dense.items()}
    return state._replace(dense=dense, dense_opt_state=opt_state)


def _unless_empty(has_examples: Array, new: State, old: State) -> State:
    """A batch of nothing but padding is no step: it adds no momentum, and it is not counted."""
    kept = {
        field: jax.tree.map(
            lambda after, before: jnp.where(has_examples, after, before).astype(before.dtype),
            getattr(new, field),
            getattr(old, field),
        )
        for field in ("dense", "dense_opt_state", "counters")
    }
    return new._replace(**kept)
