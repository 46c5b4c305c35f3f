"""Made-up batches and parameters, on which a user's model is checked and fingerprinted."""

import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec.data.batches import Batch
from jaxvec.data.datasets import CellDataset, Dataset, DocumentDataset, SentenceDataset
from jaxvec.errors import JaxvecError
from jaxvec.training import compiling, sparse
from jaxvec.training.learner import Learner, prepared
from jaxvec.training.params import Structure

Leaves = tuple[dict[str, Any], dict[str, Any]]  # Tables and dense arrays, from `Structure.split`.

_TILES = 4


def tiles(learner: Learner, data: Dataset) -> Batch:
    """A few tiles of the run's shape, with the lowest and the highest ids, and with padding."""
    tiling: Any = learner.batcher.tiling
    generator = np.random.RandomState(0)  # Stored runs depend on these draws, which never change.
    words, contexts = len(data.vocabulary.words), len(data.vocabulary.contexts.words)

    def ids(bound: int, length: int) -> np.ndarray:
        drawn = generator.randint(bound, size=(_TILES, length)).astype(np.int32)
        drawn[0, ::2], drawn[1, ::2], drawn[1, 1::4], drawn[-1] = 0, bound - 1, bound - 1, 0
        return drawn

    def present(length: int) -> np.ndarray:
        return np.arange(length) < np.array([[length], [length], [length * 3 // 4], [0]])

    if isinstance(data, CellDataset):
        counts = np.float32(generator.lognormal(1, 2, (_TILES, tiling.size)) * present(tiling.size))
        return tiling.of_records(
            np.hstack([ids(words, 1), ids(contexts, tiling.size), counts.view(np.int32)])
        )
    if isinstance(data, SentenceDataset):
        return tiling.of_records((ids(words, tiling.size) + 1) * present(tiling.size))
    length, segments = tiling.size + sum(tiling.margins), np.zeros(1)
    if data.given_pairs or isinstance(data, DocumentDataset):
        segments = (
            ids(contexts, length) if data.given_pairs else ids(int(data.source.filled.sum()), 1)
        )
    return tiling.of_contexts(
        ids(words, length), np.where(present(length), segments, -1).astype(np.int32)
    )


def leaves(structure: Structure, with_tables: bool = True) -> Leaves:
    """Small parameters that are not zero, so that every term of the loss has a gradient."""
    pattern = np.random.RandomState(0).normal(0, 0.3, 1009)

    def filled(name: str, shape: tuple[int, ...]) -> np.ndarray:
        scaled = (pattern / math.sqrt(max(1, structure.width(name)))).astype(np.float32)
        return np.tile(scaled, math.prod(shape) // len(scaled) + 1)[: math.prod(shape)].reshape(
            shape
        )

    tables, dense = _shapes(structure)
    tables = {name: filled(name, each.shape) for name, each in tables.items() if with_tables}
    return tables, {name: filled(name, each.shape) for name, each in dense.items()}


def _shapes(structure: Structure) -> Leaves:
    shapes = dict(zip(structure.names, structure.shapes, strict=True))
    tables = {name: (shapes.pop(name)[0], structure.width(name)) for name in structure.tables}
    return (
        {name: jax.ShapeDtypeStruct(shape, np.float32) for name, shape in tables.items()},
        {name: jax.ShapeDtypeStruct(shape, np.float32) for name, shape in shapes.items()},
    )


def batch(learner: Learner, tiles: Batch, seed: Array | int = 1) -> Batch:
    """As the model has prepared it."""
    batcher = learner.batcher.replace(group_tiles=2)  # The same in every mode.
    shared = batcher.shared(jnp.uint32(seed), jnp.float32(0.5))
    return prepared(learner.model, batcher.batch(tiles, shared))


class Outcome(NamedTuple):
    """What a model does on one batch."""

    loss: Any
    gradients: dict[str, Any]  # The summed size of each parameter's.
    ids: dict[str, list[Any]]  # Of each look-up in each table.
    words: tuple[Any, Any, Any]  # The batch's centers, contexts and negatives.
    # For each table: some rows projected, the first of them projected alone, and all twice.
    projections: dict[str, tuple[Any, Any, Any]]


def _outcome(tree: Any, arrays: list[Array], leaves: Leaves, tiles: Batch, seed: Array) -> Outcome:
    learner, (tables, dense) = jax.tree.unflatten(tree, arrays), leaves
    model, structure, made = learner.model, learner.structure, batch(learner, tiles, seed)
    traced = sparse.trace(
        lambda params: sparse.summed(model.loss(params, made), made.center_weights),
        structure,
        dense,
        lambda name, lookup: (lookup, sparse.gather_rows(tables[name], lookup)),
    )
    loss, (row_grads, dense_grads) = jax.value_and_grad(traced.loss, (0, 1))(traced.rows, dense)
    gradients = row_grads | dense_grads

    def projections(name: str) -> tuple[Array, Array, Array]:
        rows = 10 * tables[name][:3].reshape(-1, *structure.shape(name)[1:])
        if jnp.shape(projected := model.project(name, rows)) != rows.shape:
            raise JaxvecError(f"`project` must return rows of {name!r} in the shape that it gets.")
        return projected, model.project(name, rows[:1]), model.project(name, projected)

    return Outcome(
        loss,
        {
            name: sum(abs(x).sum() for x in jax.tree.leaves(each))
            for name, each in gradients.items()
        },
        {
            n: [x.ids.ravel() for x in each if x.ids is not None]
            for n, each in traced.lookups.items()
        },
        (made.centers, made.contexts, made.negatives),
        {name: projections(name) for name in tables},
    )


class Trial:
    """A model's loss and gradients on made-up tiles, as one small program."""

    def __init__(self, learner: Learner, data: Dataset) -> None:
        self._arrays, tree = jax.tree.flatten(learner.replace(rule=None))
        self.tiles = jax.device_get(tiles(learner, data))
        arguments = self._arrays, _shapes(learner.structure), self.tiles, np.uint32(1)
        self.program = compiling.lower(functools.partial(_outcome, tree), *arguments)

    def run(self, leaves: Leaves, seed: int = 1, **changes: np.ndarray) -> Outcome:
        """`changes` replace fields of the tiles."""
        arguments = self._arrays, leaves, self.tiles.replace(**changes), np.uint32(seed)
        return compiling.run_once(self.program, *arguments)
