"""What the trainer needs from a model, and what an encoder hands to an objective."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from jax import Array


class AllRows(NamedTuple):
    """Every row of a table. `load` is the weight of the examples that a step brings to each."""

    load: Array  # [rows]


# Ids of any shape, which may repeat; several such arrays, gathered apart; or the whole table.
Rows = Array | tuple[Array, ...] | AllRows


class Model(Protocol):
    """A pytree with these methods. Rows must be in order of falling use."""

    def shapes(self, dim: int) -> dict[str, tuple[int, int]]:
        """The shape of each table."""

    def initial_tables(self, dim: int, seed: int) -> dict[str, np.ndarray]: ...

    def batch(self, tiles: Any, key: Array) -> tuple[dict[str, Rows], Any]:
        """The rows of each table that a step touches, and all else that the loss needs.

        So that devices can share the tiles out, every array but a `load` has them as its first
        axis, and a tile of zeros has no loss.
        """

    def loss(self, rows: dict[str, Any], batch: Any) -> tuple[Array, Array]:
        """The summed loss of the gathered rows, and the total weight of its examples."""


class Examples(NamedTuple):
    """B hidden vectors a tile, each made from input rows, and the words that they predict."""

    inputs: Array | None  # [n, I] ids
    bags: Array | None  # [n, B, I] the inputs that each averages; None if it is its own input
    targets: Array  # [n, C] ids
    weights: Array  # [n, B, C], or [n, B] if each hidden vector predicts only its own target
    documents: Array | None = None  # [n, B] ids of one more row for each hidden vector

    @property
    def one_to_one(self) -> bool:
        return self.weights.ndim == 2


class Objective(Protocol):
    """Scores hidden vectors against output tables, which start at zero."""

    def sizes(self) -> dict[str, int]:
        """The number of rows in each output table."""

    def batch(self, examples: Examples, key: Array) -> tuple[dict[str, Rows], Any]: ...

    def loss(self, hidden: Array, rows: dict[str, Any], examples: Examples, batch: Any) -> Array:
        """The summed loss of `hidden`, [n, B, d]."""


def uniform_tables(
    shapes: dict[str, tuple[int, int]], objective: Objective, seed: int
) -> dict[str, np.ndarray]:
    """The objective's tables are zero, and the others uniform on ±0.5/√dim."""
    tables = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    generator = np.random.default_rng(seed)
    for table in (table for name, table in tables.items() if name not in objective.sizes()):
        generator.random(dtype=np.float32, out=table)
        table -= 0.5
        table *= table.shape[1] ** -0.5
    return tables
