"""Tables that are split by column across the devices of an axis: the exact mode.

Every device makes the same batch, and runs the loss on its share of the tiles. When the loss looks
rows up, the devices share their ids, each gathers its own columns of all those rows, and they
trade so that each has its own rows whole. The gradients travel back the same way. No model knows
of this, and the step is that of one device, but for rounding.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec.data.batches import Batch
from jaxvec.training import sparse
from jaxvec.training.params import Params, Structure
from jaxvec.training.sparse import Lookup, gather_rows


class Columns(NamedTuple):
    """The columns of one table that this device holds. With no `axis_name` it holds them all."""

    axis_name: str | None
    width: int  # Of a whole row, without any padding.
    held: int  # With the padding, which is zero.

    def row_sums(self, values: Array) -> Array:
        """[..., held] to [...], over the whole row."""
        return total(values.sum(-1), self.axis_name)

    def without_padding(self, rows: Array) -> Array:
        """[..., held] with zeros in the padding."""
        first = self.held * jax.lax.axis_index(self.axis_name) if self.axis_name else 0
        return jnp.where(first + jnp.arange(self.held) < self.width, rows, 0)

    def gather(self, values: Array, lookup: Lookup) -> tuple[Lookup, Array]:
        """What all devices look up together, and this device's rows with all their columns."""
        if not (axis := self.axis_name):
            return lookup, gather_rows(values, lookup)
        if lookup.ids is None:
            return Lookup(None, jax.lax.psum(lookup.uses, axis)), self.whole(values)
        lookup = Lookup(jax.lax.all_gather(lookup.ids, axis))
        rows = gather_rows(values, lookup)
        return lookup, jax.lax.all_to_all(rows, axis, 0, rows.ndim - 1, tiled=True)[
            0, ..., : self.width
        ]

    def trade_back(self, lookup: Lookup, grads: Array) -> Array:
        """From the gradient of what `gather` gave, to this device's columns of all devices'."""
        if not (axis := self.axis_name):
            return grads
        grads = _widened(grads, self.held * jax.lax.axis_size(axis))
        if lookup.ids is None:
            return jax.lax.psum_scatter(grads, axis, scatter_dimension=1, tiled=True)
        return jax.lax.all_to_all(grads[None], axis, grads.ndim, 0, tiled=True)

    def whole(self, rows: Array) -> Array:
        """[n, held] to [n, width], for rows that all devices have gathered."""
        if self.axis_name:
            rows = jax.lax.all_gather(rows, self.axis_name, axis=1, tiled=True)
        return rows[:, : self.width]

    def own(self, rows: Array) -> Array:
        """The opposite of `whole`."""
        if not (axis := self.axis_name):
            return _widened(rows, self.held)
        rows = _widened(rows, self.held * jax.lax.axis_size(axis))
        return jax.lax.dynamic_slice_in_dim(
            rows, self.held * jax.lax.axis_index(axis), self.held, 1
        )


def total(values: Any, axis_name: str | None) -> Any:
    """The sum over the devices, if there are several."""
    return jax.lax.psum(values, axis_name) if axis_name else values


def totals(vectors: list[Array], axis_name: str | None) -> list[Array]:
    """`total` for several vectors, in one exchange."""
    if not axis_name or not vectors:
        return vectors
    cuts = np.cumsum([len(each) for each in vectors[:-1]], dtype=int)
    return jnp.split(total(jnp.concatenate(vectors), axis_name), cuts)


def common_lookups(
    loss: Callable[[Params, Batch], Array],
    structure: Structure,
    dense: dict[str, Array],
    batch: Batch,
) -> set[tuple[str, int]]:
    """The table and the number of each look-up that does not grow with the tiles."""

    def ids(copies: int) -> dict[str, list[Any]]:
        tiles = jax.tree.map(
            lambda each: jnp.concatenate([each] * copies), batch.replace(shared=None)
        )
        longer = tiles.replace(shared=batch.shared)

        def zeros(name: str, lookup: Lookup) -> tuple[Lookup, Array]:
            rows = structure.shape(name)[:1] if lookup.ids is None else lookup.ids.shape
            return lookup, jnp.zeros((*rows, structure.width(name)), jnp.float32)

        traced = sparse.trace(lambda params: loss(params, longer), structure, dense, zeros)
        return {name: [each.ids for each in lookups] for name, lookups in traced.lookups.items()}

    once, twice = (jax.eval_shape(functools.partial(ids, n)) for n in (1, 2))
    return {
        (name, place)
        for name in once
        for place, (a, b) in enumerate(zip(once[name], twice[name], strict=True))
        if a is not None and a.shape == b.shape
    }


def counted_once(lookup: Lookup, grads: Array) -> Array:
    """If all devices have looked up the same ids, the first gets the sum of their gradients.

    On one device that is a single occurrence of each id, by which the cap and AdaGrad go.
    """
    assert lookup.ids is not None
    summed = jnp.zeros_like(grads).at[0].set(grads.sum(0))
    return jnp.where((lookup.ids == lookup.ids[0]).all(), summed, grads)


def own_tiles(by_tile: Any, axis_name: str | None) -> Any:
    """This device's share of the leading axis of every array. The last entry fills it up."""
    if not axis_name:
        return by_tile
    count, index = jax.lax.axis_size(axis_name), jax.lax.axis_index(axis_name)

    def share(tiles: Array) -> Array:
        size = -(-len(tiles) // count)
        tiles = jnp.pad(
            tiles, [(0, size * count - len(tiles))] + [(0, 0)] * (tiles.ndim - 1), "edge"
        )
        return jax.lax.dynamic_slice_in_dim(tiles, size * index, size)

    return jax.tree.map(share, by_tile)


def _widened(rows: Array, width: int) -> Array:
    return jnp.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, width - rows.shape[-1])])


def part(array: np.ndarray, index: int, count: int) -> np.ndarray:
    """What device `index` of `count` holds: its columns, padded with zeros, or a whole vector."""
    if array.ndim == 1:
        return array
    size = -(-array.shape[1] // count)
    own = array[:, index * size : (index + 1) * size]
    return np.pad(own, [(0, 0), (0, size - own.shape[1])])


def padded(array: np.ndarray, columns: int) -> np.ndarray:
    """What a device holds of a table that is not split: a matrix gets columns of zeros."""
    return np.pad(array, [(0, 0), (0, columns)]) if columns and array.ndim == 2 else array
