"""A model's parameters: tables that are looked up by row, and dense arrays."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxvec.errors import JaxvecError

Params = Any  # A pytree of tables and arrays, as a model's `init` makes it.


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Table:
    """Marks an array as an embedding table: only the rows that a loss looks up are trained.

    Args:
      values: [rows, ...] with any trailing shape. Put the rows that are used most first, since
        replicas merge those most often.
    """

    values: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return np.shape(self.values)

    def __getitem__(self, ids: ArrayLike) -> Array:
        """The rows at integer `ids` of any shape, as [*ids.shape, ...]."""
        return jnp.asarray(self.values)[ids]


def is_table(node: object) -> bool:
    return isinstance(node, Table)


class Structure(NamedTuple):
    """How to take parameters apart into named arrays, and how to put them together again.

    The trainer holds each table as a matrix [rows, width], whatever its trailing shape.
    """

    tree: Any  # The pytree's definition, in which a table is a leaf.
    names: tuple[str, ...]  # Of the leaves: their keys, joined by dots.
    shapes: tuple[tuple[int, ...], ...]
    tables: frozenset[str]

    @classmethod
    def of(cls, params: Params) -> "Structure":
        paths, tree = jax.tree.flatten_with_path(params, is_table)
        names = [jax.tree_util.keystr(path, simple=True, separator=".") for path, _ in paths]
        leaves = dict(zip(names, (leaf for _, leaf in paths), strict=True))
        if len(leaves) < len(names):
            raise JaxvecError(
                "Two parameters have the same name once their keys are joined by dots."
            )
        shapes = (leaf.shape if is_table(leaf) else np.shape(leaf) for leaf in leaves.values())
        tables = frozenset(name for name, leaf in leaves.items() if is_table(leaf))
        return cls(tree, tuple(names), tuple(shapes), tables)

    def shape(self, name: str) -> tuple[int, ...]:
        return self.shapes[self.names.index(name)]

    def width(self, name: str) -> int:
        """The number of entries in one row of a table."""
        return math.prod(self.shape(name)[1:])

    def split(self, params: Params) -> tuple[dict[str, Any], dict[str, Any]]:
        """The tables as matrices, and the dense arrays, both by name."""
        leaves = dict(zip(self.names, self.tree.flatten_up_to(params), strict=True))
        dense = {name: leaf for name, leaf in leaves.items() if name not in self.tables}
        tables = {
            name: leaf.values.reshape(leaf.shape[0], self.width(name))
            for name, leaf in leaves.items()
            if name in self.tables
        }
        return tables, dense

    def join(self, leaves: Mapping[str, Any]) -> Params:
        """The pytree with these leaves."""
        return self.tree.unflatten(leaves[name] for name in self.names)

    def plain(self, tables: Mapping[str, Any], dense: Mapping[str, Any]) -> Params:
        """The opposite of `split`, with plain arrays in place of the tables."""
        shaped = {name: values.reshape(self.shape(name)) for name, values in tables.items()}
        return self.join({**shaped, **dense})
