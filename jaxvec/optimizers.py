"""Optimisers that touch only the rows in a batch: ours, and any element-wise one from optax."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

Arrays = dict[str, Any]

_B1, _B2, _EPSILON = 0.9, 0.999, 1e-8


class HeldColumns(Protocol):
    """The columns of a table that one device holds. See `training/sharding.py`."""

    @property
    def width(self) -> int: ...

    def row_sums(self, values: Array) -> Array: ...

    def without_padding(self, rows: Array) -> Array: ...


class Rows(NamedTuple):
    """What an optimiser sees of a table in one step."""

    name: str
    ids: Array  # [n], which may repeat
    grads: Array  # [n, columns]
    squared_norms: Array  # [n] of those gradients, over the whole row
    values: Array  # [rows, columns] the whole table
    columns: HeldColumns


class OptimizerState(NamedTuple):
    by_row: Arrays  # Each has an entry or a row for each row of the table.
    scalars: Arrays  # Such as optax's count of steps.
    places: Array | None = None  # [rows] int32 scratch, while the table is on a device


class Directions(NamedTuple):
    """The rows move against `scales[:, None] * vectors`. Those of an id that repeats add up."""

    vectors: Array | None = None  # [n, columns], or None for the gradients themselves
    scales: Array | float = 1.0  # [n]


class RowOptimizer:
    """Gives the directions against which the rows move. This base class is SGD."""

    summed: tuple[str, ...] = ()  # State whose changes add up over replicas; the rest is averaged.
    moments = 0  # Arrays of state that are as large as the table.

    def init(self, name: str, values: np.ndarray) -> OptimizerState:
        """For a table [rows, width], on the host."""
        return OptimizerState({}, {})

    def update(self, rows: Rows, state: OptimizerState) -> tuple[Directions, OptimizerState]:
        return Directions(), state


class AdaGrad(RowOptimizer):
    """One sum a row, of mean squared gradients. Each occurrence of an id adds its own."""

    summed = ("squares",)

    def init(self, name: str, values: np.ndarray) -> OptimizerState:
        return OptimizerState({"squares": np.ones(len(values), values.dtype)}, {})

    def update(self, rows: Rows, state: OptimizerState) -> tuple[Directions, OptimizerState]:
        squares = state.by_row["squares"].at[rows.ids].add(rows.squared_norms / rows.columns.width)
        scales = jax.lax.rsqrt(squares[rows.ids])
        return Directions(None, scales), state._replace(by_row={"squares": squares})


class Lazy(RowOptimizer):
    """A row takes one step on its summed gradient. If that is zero, it and its state stay put."""

    moments = 2

    def update_distinct(self, rows: Rows, state: OptimizerState) -> tuple[Array, OptimizerState]:
        """The directions [n, columns] for summed gradients. `state` has only those rows."""
        raise NotImplementedError

    def update(self, rows: Rows, state: OptimizerState) -> tuple[Directions, OptimizerState]:
        # The last occurrence of an id stands for all. A sort would cost far more than the scratch.
        ids, numbers = rows.ids, jnp.arange(len(rows.ids), dtype=jnp.int32)
        assert state.places is not None
        places = state.places.at[ids].set(0).at[ids].max(numbers)
        grads = jnp.zeros_like(rows.grads).at[places[ids]].add(rows.grads)
        own = OptimizerState(
            {name: each[ids] for name, each in state.by_row.items()}, state.scalars
        )
        directions, own = self.update_distinct(rows._replace(grads=grads), own)

        touched = rows.columns.row_sums(abs(grads)) != 0
        written = jnp.where(touched, ids, len(rows.values))
        # The barrier puts the new rows in memory before any state is written. XLA would otherwise
        # copy the whole state, to keep the old rows for the directions.
        directions, new = jax.lax.optimization_barrier(
            (jnp.where(touched[:, None], directions, 0), own.by_row)
        )
        by_row = {n: each.at[written].set(new[n], mode="drop") for n, each in state.by_row.items()}
        return Directions(directions), OptimizerState(by_row, own.scalars, places)


class Adam(Lazy):
    """Adam with a count of steps for each row, so that a rare word's first steps are unbiased."""

    summed = ("steps",)

    def init(self, name: str, values: np.ndarray) -> OptimizerState:
        shapes = {"first": values.shape, "second": values.shape, "steps": len(values)}
        return OptimizerState({n: np.zeros(each, values.dtype) for n, each in shapes.items()}, {})

    def update_distinct(self, rows: Rows, state: OptimizerState) -> tuple[Array, OptimizerState]:
        first = _B1 * state.by_row["first"] + (1 - _B1) * rows.grads
        second = _B2 * state.by_row["second"] + (1 - _B2) * rows.grads**2
        steps = state.by_row["steps"] + 1
        scale = jnp.sqrt(second / (1 - _B2 ** steps[:, None])) + _EPSILON
        directions = first / (1 - _B1 ** steps[:, None]) / scale
        return directions, OptimizerState({"first": first, "second": second, "steps": steps}, {})


@dataclass(frozen=True)
class OptaxOnLeaves:
    """Runs an optax transformation on some of a model's parameters, which it takes by name.

    The transformation sees the model's whole pytree, with small arrays of zeros for the other
    leaves. So masks and labels work as they do in plain optax.
    """

    transformation: optax.GradientTransformation
    tree: Any
    shapes: tuple[tuple[str, tuple[int, ...]], ...]  # Of every leaf in the tree, with its name.
    blank: int  # The length of those arrays' axes. With 0 they have no state, but some fail on it.

    def _embedded(self, leaves: Mapping[str, Any]) -> Any:
        return self.tree.unflatten(
            leaves[name]
            if name in leaves
            else jnp.zeros((self.blank,) * max(1, len(shape)), jnp.float32)
            for name, shape in self.shapes
        )

    def init(self, params: Mapping[str, Any]) -> Arrays:
        return _numbered(self.transformation.init(self._embedded(params)))

    def update(self, grads: Arrays, state: Arrays, params: Arrays) -> tuple[Arrays, Arrays]:
        """The directions, which are optax's updates negated, and the new state."""
        params = self._embedded(params)
        blanks, tree = jax.tree.flatten(self.transformation.init(params))
        whole = jax.tree.unflatten(
            tree, [_like(x, state.get(f"state{i}", x)) for i, x in enumerate(blanks)]
        )
        updates, whole = self.transformation.update(self._embedded(grads), whole, params)
        named = zip(dict(self.shapes), self.tree.flatten_up_to(updates), strict=True)
        return {name: -each for name, each in named if name in grads}, _numbered(whole)


def _numbered(state: Any) -> Arrays:
    """An optax state's arrays by name, with random keys as plain integers."""
    leaves = (jax.random.key_data(x) if _is_key(x) else x for x in jax.tree.leaves(state))
    return {f"state{i}": each for i, each in enumerate(leaves) if jnp.size(each)}


def _like(blank: Any, stored: Any) -> Any:
    return (
        jax.random.wrap_key_data(stored, impl=jax.random.key_impl(blank))
        if _is_key(blank)
        else stored
    )


def _is_key(leaf: Any) -> bool:
    return jax.dtypes.issubdtype(jnp.result_type(leaf), jax.dtypes.prng_key)


@dataclass(frozen=True)
class LazyOptax(Lazy):
    """An element-wise optax transformation. Its count of steps is the whole table's."""

    optax: OptaxOnLeaves

    def _shaped(self, name: str, rows: Any) -> Any:
        """A table of scalars is a vector to optax, since a mask may go by the number of axes."""
        return rows[:, 0] if len(dict(self.optax.shapes)[name]) == 1 else rows

    def init(self, name: str, values: np.ndarray) -> OptimizerState:
        state = self.optax.init({name: self._shaped(name, values)})
        return _by_kind(jax.tree.map(np.asarray, state))

    def update_distinct(self, rows: Rows, state: OptimizerState) -> tuple[Array, OptimizerState]:
        name = rows.name
        by_row = {key: self._shaped(name, each) for key, each in state.by_row.items()}
        grads, params = ({name: self._shaped(name, x)} for x in (rows.grads, rows.values[rows.ids]))
        named, new = self.optax.update(grads, by_row | state.scalars, params)
        directions = rows.columns.without_padding(named[name].reshape(rows.grads.shape))
        return directions, _by_kind(new)


def _by_kind(state: Arrays) -> OptimizerState:
    by_row = {name: each.reshape(len(each), -1) for name, each in state.items() if each.ndim}
    return OptimizerState(by_row, {name: each for name, each in state.items() if not each.ndim})


OPTIMIZERS = {"sgd": RowOptimizer(), "adagrad": AdaGrad(), "adam": Adam()}

# For dense parameters, at a rate of 1. The step multiplies their updates by the run's own rate.
DENSE_OPTIMIZERS = {"adam": optax.adam(1.0), "sgd": optax.sgd(1.0)}

# From the run's progress, 0 to 1, to the factor on the rate.
SCHEDULES: dict[str, Callable[[Array], Any]] = {
    "linear": optax.linear_schedule(1.0, 1e-4, 1),
    "cosine": optax.cosine_decay_schedule(1.0, 1),
    "constant": optax.constant_schedule(1.0),
}
