"""Gradients with respect to the rows that a loss looks up.

A loss is traced twice. The first time, a stand-in for each table gathers the rows that the loss
asks for, and notes their ids. The second time it hands those rows out again, which makes the loss
a function of the rows alone. XLA drops the rest of the first trace, so that costs no time.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import get_opaque_trace_state
from jax.typing import ArrayLike

from jaxvec.errors import JaxvecError
from jaxvec.training.params import Params, Structure, Table

_LOOK_UP = (
    "Look its rows up, as table[ids]. To train all rows in every step, write "
    "jaxvec.all_rows(table), or leave the array out of Table."
)


class Lookup(NamedTuple):
    """One read of a table."""

    ids: Array | None  # None for all rows.
    uses: Array | None = None  # For all rows: how many examples are expected to reach each.


class TableView:
    """Stands in for a table while a loss is traced. `read` gives the rows [..., width]."""

    def __init__(self, name: str, shape: tuple[int, ...], read: Callable[[Lookup], Array]) -> None:
        self.name, self.shape, self.ndim, self.read = name, shape, len(shape), read

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Array:
        ids, *within = index if isinstance(index, tuple) else (index,)
        if ids is None:
            raise JaxvecError(
                f"The table {self.name!r} is indexed with None. This kind of batch lacks that "
                "field, as co-occurrence counts have no negatives."
            )
        if ids is Ellipsis or isinstance(ids, slice):
            self._used_whole()
        if not jnp.issubdtype((ids := jnp.asarray(ids)).dtype, jnp.integer):
            raise JaxvecError(f"The table {self.name!r} takes integer ids, not {ids.dtype}.")
        rows = self.read(Lookup(ids)).reshape(ids.shape + self.shape[1:])
        return rows[(*[slice(None)] * ids.ndim, *within)] if within else rows

    def _used_whole(self, *_: object, **__: object) -> NoReturn:
        raise JaxvecError(f"The loss uses the table {self.name!r} whole. {_LOOK_UP}")

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("_") and (name == "values" or hasattr(Array, name)):
            self._used_whole()
        raise AttributeError(f"A Table has no attribute {name!r}.")

    __jax_array__ = __array__ = __iter__ = __matmul__ = __rmatmul__ = _used_whole
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __pow__ = _used_whole


def all_rows(table: Any, uses: ArrayLike = 0.0) -> Array:
    """A whole table inside a loss, as a full softmax needs it. Every row is then trained.

    Args:
      table: a `Table`, or a plain array.
      uses: [rows] how many of the batch's examples are expected to pull at each row. The cap on a
        row's update goes by that too, since a summed gradient hides the lengths of its parts.

    Returns:
      [rows, ...] the table's values.
    """
    if isinstance(table, TableView):
        return table.read(Lookup(None, jnp.asarray(uses))).reshape(table.shape)
    return jnp.asarray(table.values if isinstance(table, Table) else table)


class Traced(NamedTuple):
    """What a loss looks up in each table, and the loss as a function of that."""

    lookups: dict[str, list[Lookup]]
    rows: dict[str, list[Array]]
    loss: Callable[[dict[str, list[Array]], dict[str, Array]], Array]  # Of rows and dense arrays.


def trace(
    loss: Callable[[Params], Array],
    structure: Structure,
    dense: Mapping[str, Array],
    gather: Callable[[str, Lookup], tuple[Lookup, Array]],
) -> Traced:
    """Runs `loss` to find its rows. `gather` reads a table by name, and says what to note."""
    names = sorted(structure.tables)
    lookups: dict[str, list[Lookup]] = {name: [] for name in names}
    rows: dict[str, list[Array]] = {name: [] for name in names}

    def run(read: Callable[[str, Lookup], Array], dense: Mapping[str, Array]) -> Array:
        views = {
            name: TableView(name, structure.shape(name), jax.tree_util.Partial(read, name))
            for name in names
        }
        try:
            return loss(structure.join({**views, **dense}))
        except (
            TypeError,
            ValueError,
        ) as error:  # As when a table is an argument of a jitted function.
            if not re.search(f"{TableView.__name__}|__jax_array__", str(error)):
                raise
            raise JaxvecError(f"The loss hands a whole table to a function. {_LOOK_UP}") from error

    def noting(name: str, lookup: Lookup) -> Array:
        if get_opaque_trace_state() != outer_trace:
            raise JaxvecError(
                f"The table {name!r} is looked up inside jax.vmap, jax.jit, lax.scan or the like. "
                "Look the rows up before that, and pass them in."
            )
        lookup, found = gather(name, lookup)
        lookups[name].append(lookup)
        rows[name].append(found)
        return found

    def of_rows(rows: dict[str, list[Array]], dense: dict[str, Array]) -> Array:
        waiting = {name: iter(each) for name, each in rows.items()}
        return run(lambda name, _: next(waiting[name]), dense)

    outer_trace = get_opaque_trace_state()
    run(noting, dense)
    return Traced(lookups, rows, of_rows)


def gather_rows(values: Array, lookup: Lookup) -> Array:
    return values if lookup.ids is None else values.at[lookup.ids].get(mode="promise_in_bounds")


def summed(losses: Array, center_weights: Array) -> Array:
    """The total of a model's losses over the centers that are no padding."""
    if getattr(losses, "shape", None) != center_weights.shape:
        given = f"shape {losses.shape}" if hasattr(losses, "shape") else f"{losses!r:.60}"
        raise JaxvecError(
            f"A model's loss must give one value for each center, shape {center_weights.shape}, "
            f"but it gives {given}. Reduce only the axes of the contexts and the negatives."
        )
    return jnp.where(center_weights > 0, losses, 0).sum()


class RowGradient(NamedTuple):
    """The gradient of a table is `jnp.zeros(table.shape).at[ids].add(values)`."""

    ids: Array  # [n], which may repeat
    values: Array  # [n, ...]


def sparse_grad(loss: Callable[..., Array]) -> Callable[..., Params]:
    """Like `jax.grad`, but it differentiates only the rows of a `Table` that the loss looks up.

    Args:
      loss: `loss(params, batch, ...)`, such as a model's. Its values are summed. If it gives one
        for each center of one of jaxvec's batches, those of padding are left out.

    Returns:
      A function with the same arguments, which gives a pytree like `params`. That has a
      `RowGradient` for each table, and a plain gradient for every other leaf.
    """

    def gradient(params: Params, *arguments: Any, **keywords: Any) -> Params:
        structure = Structure.of(params)
        tables, dense = structure.split(jax.tree.map(jnp.asarray, params))
        weights = getattr(arguments[0], "center_weights", None) if arguments else None

        def total(params: Params) -> Array:
            losses = loss(params, *arguments, **keywords)
            if weights is None or not jnp.ndim(losses):
                return jnp.sum(losses)
            return summed(losses, weights)

        traced = trace(
            total, structure, dense, lambda n, each: (each, gather_rows(tables[n], each))
        )
        row_grads, dense_grads = jax.grad(traced.loss, (0, 1))(traced.rows, dense)

        def joined(name: str) -> RowGradient:
            size, *row_shape = structure.shape(name)
            ids = [jnp.arange(size) if i is None else i.ravel() for i, _ in traced.lookups[name]]
            grads = [each.reshape(-1, *row_shape) for each in row_grads[name]]
            return RowGradient(
                jnp.concatenate([jnp.zeros(0, jnp.int32), *ids]),
                jnp.concatenate([jnp.zeros((0, *row_shape), tables[name].dtype), *grads]),
            )

        return structure.join({**{name: joined(name) for name in tables}, **dense_grads})

    return gradient
