"""Tables that are split by column across the devices of an axis: the exact mode.

Every device makes the same batch, and gathers its own columns of all the batch's rows. They then
trade, so that each has the whole rows of its share of the tiles. The gradients travel back the
same way. No model knows of this, and the step is that of one device, but for rounding.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec.models.contracts import AllRows, Rows


class Columns(NamedTuple):
    """With no `axis_name` there is one device, and nothing is traded."""

    axis_name: str | None
    width: int  # Of a whole row.

    @property
    def devices(self) -> int:
        return jax.lax.axis_size(self.axis_name) if self.axis_name else 1

    def row_sums(self, values: Array) -> Array:
        """[..., own columns] to [...], over the whole row."""
        return jax.lax.psum(values.sum(-1), self.axis_name) if self.axis_name else values.sum(-1)

    def whole_rows(self, touched: dict[str, Rows], gathered: dict[str, Any]) -> dict[str, Any]:
        """From own columns of all tiles to all columns of own tiles. This is linear."""
        if not self.axis_name:
            return gathered

        def traded(rows: Array, everywhere: bool) -> Array:
            name, last = self.axis_name, rows.ndim - 1
            if everywhere:
                rows = jax.lax.all_gather(rows, name, axis=last, tiled=True)
            else:
                rows = jax.lax.all_to_all(_padded(rows, self.devices), name, 0, last, tiled=True)
            return rows[..., : self.width]

        def table(ids: Rows, rows: Any) -> Any:
            return jax.tree.map(lambda part: traded(part, isinstance(ids, AllRows)), rows)

        return {name: table(ids, gathered[name]) for name, ids in touched.items()}


def own_tiles(batch: Any, axis_name: str | None) -> Any:
    """This device's share of the leading axis of every array."""
    if not axis_name:
        return batch
    count, index = jax.lax.axis_size(axis_name), jax.lax.axis_index(axis_name)

    def share(tiles: Array) -> Array:
        size = -(-len(tiles) // count)
        return jax.lax.dynamic_slice_in_dim(_padded(tiles, count), size * index, size)

    return jax.tree.map(share, batch)


def _padded(tiles: Array, count: int) -> Array:
    """Empty tiles make up an equal share for every device."""
    return jnp.pad(tiles, [(0, -len(tiles) % count)] + [(0, 0)] * (tiles.ndim - 1))


def part(array: np.ndarray, index: int, count: int) -> np.ndarray:
    """What device `index` of `count` holds: its columns, padded with zeros, or a whole vector."""
    if array.ndim == 1:
        return array
    size = -(-array.shape[1] // count)
    own = array[:, index * size : (index + 1) * size]
    return np.pad(own, [(0, 0), (0, size - own.shape[1])])
