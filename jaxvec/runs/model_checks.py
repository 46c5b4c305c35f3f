"""Tries a user's model on a made-up batch, and names its mistakes before it trains."""

import functools
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec._io import owned
from jaxvec.data.batches import Batch
from jaxvec.data.datasets import CellDataset, Dataset, DocumentDataset, SentenceDataset
from jaxvec.errors import JaxvecError
from jaxvec.models.products import OnlyScored
from jaxvec.training import compiling, sparse
from jaxvec.training.learner import Learner, prepared
from jaxvec.training.params import Params, Structure, Table, is_table

Leaves = tuple[dict[str, Any], dict[str, Any]]  # Tables and dense arrays, from `Structure.split`.

_TILES = 4


def on_host(params: Params) -> Params:
    """What `init` gave, as float32 NumPy arrays."""

    def converted(path: Any, leaf: Any) -> Any:
        values = np.asarray(leaf.values if is_table(leaf) else leaf)
        name = jax.tree_util.keystr(path, simple=True, separator=".")
        if not jnp.issubdtype(values.dtype, jnp.floating):
            raise JaxvecError(
                f"The parameter {name!r} must be an array of floats, not of {values.dtype}. Keep "
                "what is not trained in a field of the model, or return it from `setup`."
            )
        if is_table(leaf) and not (values.ndim and values.size):
            raise JaxvecError(f"The table {name!r} must have rows, and has shape {values.shape}.")
        values = values.astype(np.float32, copy=False)
        return Table(values) if is_table(leaf) else values

    params = jax.tree.map_with_path(converted, params, is_leaf=is_table)
    if not Structure.of(params).tables:
        raise JaxvecError("The model's `init` gives no table. Wrap its embeddings in jaxvec.Table.")
    return params


def made_up_tiles(learner: Learner, data: Dataset) -> Batch:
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
    return tiling.of_spans(
        ids(words, length), np.where(present(length), segments, -1).astype(np.int32)
    )


def made_up_leaves(structure: Structure) -> Leaves:
    """Small parameters that are not zero, so that every term of the loss has a gradient."""
    pattern, params = np.random.RandomState(0).normal(0, 0.3, 1009), {}
    for name, shape in zip(structure.names, structure.shapes, strict=True):
        scaled = (pattern / math.sqrt(max(1, structure.width(name)))).astype(np.float32)
        params[name] = np.resize(scaled, math.prod(shape)).reshape(shape)
    tables = {
        name: params.pop(name).reshape(-1, structure.width(name)) for name in structure.tables
    }
    return tables, params


def _batch(learner: Learner, tiles: Batch) -> Batch:
    batcher = learner.batcher.replace(sharing_tiles=2)  # The same in every mode.
    return prepared(
        learner.model, batcher.batch(tiles, batcher.shared(jnp.uint32(1), jnp.float32(0.5)))
    )


def _traced(learner: Learner, leaves: Leaves, batch: Batch) -> sparse.Traced:
    return sparse.trace(
        lambda params: sparse.summed(learner.model.loss(params, batch), batch.center_weights),
        learner.structure,
        leaves[1],
        lambda name, lookup: (lookup, sparse.gather_rows(leaves[0][name], lookup)),
    )


def _tried(learner: Learner, arrays: list[Array], leaves: Leaves, tiles: Batch) -> dict[str, Any]:
    learner = jax.tree.unflatten(jax.tree.structure(learner), arrays)
    traced = _traced(learner, leaves, _batch(learner, tiles))
    loss, (rows, dense) = jax.value_and_grad(traced.loss, (0, 1))(traced.rows, leaves[1])
    ids = {
        n: [x.ids.ravel() for x in own if x.ids is not None] for n, own in traced.lookups.items()
    }
    projections = {}
    for name, values in leaves[0].items():
        some = values[:3].reshape(-1, *learner.structure.shape(name)[1:])
        if jnp.shape(projected := learner.model.project(name, 10 * some)) != some.shape:
            raise JaxvecError(f"`project` must return rows of {name!r} in the shape that it gets.")
        projections[name] = abs(projected).sum()
    return {
        "loss": loss,
        "ids": {name: jnp.concatenate(each) for name, each in ids.items() if each},
        "gradients": {
            n: sum(abs(x).sum() for x in jax.tree.leaves(own)) for n, own in (rows | dense).items()
        },
        "projections": projections,
    }


def program(learner: Learner, data: Dataset, leaves: Leaves) -> tuple[jax.stages.Lowered, Any]:
    """The loss and its gradients on made-up tiles, and a function that runs that."""
    learner = learner.replace(rule=None)
    arrays, tiles = jax.tree.leaves(learner), made_up_tiles(learner, data)
    lowered = compiling.lower(functools.partial(_tried, learner), arrays, leaves, tiles)

    def run(leaves: Leaves, scale: Any = 1) -> dict[str, Any]:
        own = tiles.replace(weights=np.float32(tiles.weights * scale))
        return compiling.run_once(lowered, arrays, leaves, own)

    return lowered, run


def check(learner: Learner, data: Dataset, start: Leaves) -> None:
    structure, model = learner.structure, learner.model
    _check_result(model, structure.plain(*start), len(data.vocabulary.words))
    _, run = program(learner, data, start)
    tried = run(start)
    for name, ids in tried["ids"].items():
        if ids.size and not 0 <= ids.min() <= ids.max() < structure.shape(name)[0]:
            rows, stray = structure.shape(name)[0], ids.min() if ids.min() < 0 else ids.max()
            words, contexts = len(data.vocabulary.words), len(data.vocabulary.contexts.words)
            also = f" and {contexts:,} in vocabulary.contexts" if data.given_pairs else ""
            raise JaxvecError(
                f"The table {name!r} has {rows:,} rows, and the id {stray:,} is looked up in it. "
                f"There are {words:,} words{also}. Ids must be in range even at a weight of 0."
            )
    gradients = {f"gradient of {name!r}": each for name, each in tried["gradients"].items()}
    if bad := [n for n, x in {"loss": tried["loss"], **gradients}.items() if not np.isfinite(x)]:
        raise JaxvecError(
            f"The {bad[0]} is not finite at the start. Some centers are padding, with all weights "
            "0, and a table may start at 0: keep divisors, roots and logarithms away from 0."
        )
    if not any(tried["ids"]) and not any(tried["gradients"][name] for name in structure.tables):
        raise JaxvecError("The loss looks up no row of any table, so nothing would be learned.")
    if type(data) in (Dataset, CellDataset) and learner.batcher.tiling.size > 1:
        made_up = made_up_leaves(structure)
        whole = run(made_up)["loss"]
        if (
            np.isfinite(whole)
            and whole == run(made_up, _thinning(made_up_tiles(learner, data)))["loss"]
        ):
            raise JaxvecError(
                "The loss does not use batch.weights. A context whose weight is 0 is padding, or "
                "lies outside the window or the line, so multiply each context's term by it."
            )


def _thinning(tiles: Batch) -> np.ndarray:
    """Keeps every other context."""
    return np.arange(tiles.weights.shape[-1]) % 2


def _check_result(model: Any, params: Params, words: int) -> None:
    shape = np.shape(model.vectors(params))
    if len(shape) != 2 or shape[0] != words:
        raise JaxvecError(
            f"The model's vectors must have a row for each of the {words:,} words, and have shape "
            f"{shape}. They are its table 'inputs', unless it has a method vectors(self, params)."
        )
    if strange := model.arrays(params).keys() - set(owned.ARRAYS):
        raise JaxvecError(f"`arrays` may give {', '.join(owned.ARRAYS)}, and not {min(strange)!r}.")


def is_linear_in_weights(learner: Learner, data: Dataset, start: Leaves) -> bool:
    """Whether the loss is a weighted sum over contexts. Only then may tiles cut windows apart."""

    def transposed(tiles: Batch, params: Params) -> Any:
        def total(weights: Array) -> Array:
            batch = _batch(learner, tiles.replace(weights=weights, center_weights=weights.sum(-1)))
            return jnp.sum(learner.model.loss(params, batch))

        return jax.linear_transpose(total, tiles.weights)(jnp.float32(1))

    return _traces(transposed, made_up_tiles(learner, data), learner.structure.plain(*start))


@dataclass(frozen=True)
class _OnlyScoredTable:
    values: Array

    def __getitem__(self, ids: Array) -> OnlyScored:
        return OnlyScored(self.values[jnp.asarray(ids)])


def only_scores(learner: Learner, data: Dataset, start: Leaves, names: Collection[str]) -> bool:
    """Whether the rows of these tables meet nothing but each other, in `jaxvec.scores`."""
    structure = learner.structure

    def losses(tiles: Batch, tables: dict[str, Array], dense: dict[str, Array]) -> Array:
        own = {
            name: _OnlyScoredTable(values)
            if name in names
            else values.reshape(structure.shape(name))
            for name, values in tables.items()
        }
        return learner.model.loss(structure.join(own | dense), _batch(learner, tiles))

    return _traces(losses, made_up_tiles(learner, data), *start)


def _traces(function: Callable, *arguments: Any) -> bool:
    try:
        jax.eval_shape(function, *arguments)
    except Exception:  # JAX has many ways to refuse. A mistake in the model is named by `check`.
        return False
    return True
