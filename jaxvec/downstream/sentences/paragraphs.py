"""Doc2vec's inference: the training step, with every table frozen but the new documents'.

A batch has one tile from each of a few lanes, and a lane takes its documents in turn. All that is
random follows from the epoch and the place in the document, so no other document matters.
"""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.lib.stride_tricks import sliding_window_view

from jaxvec._io import threads
from jaxvec.data.randomness import fold
from jaxvec.data.text.lines import Lines
from jaxvec.downstream.sentences.reading import Reader
from jaxvec.errors import JaxvecError
from jaxvec.models.contracts import Model
from jaxvec.recipes import doc2vec
from jaxvec.runs.config import Config
from jaxvec.training import step
from jaxvec.training.step import Table, Tables

_DOCUMENTS, _LANES, _STEPS = 2048, 16, 128  # Of one compiled call.


class Frozen(NamedTuple):
    """A model whose batch brings the rows that do not learn."""

    model: Model

    def loss(self, rows: dict[str, Any], batch: Any) -> tuple[Array, Array]:
        return self.model.loss({**batch[0], **rows}, batch[1])


def encode(reader: Reader, text: Lines, encoder: str) -> np.ndarray:
    trained = reader.vectors.trained
    assert trained
    if not trained.options["loss"]:
        raise JaxvecError("This run used a loss of your own. Give it again with --loss.")
    config = Config.of({**trained.options, "schedule": "linear"})
    trainer: Any = doc2vec.trainer(config, trained.array("counts"), _DOCUMENTS)
    arrays = {"inputs": trained.array("vectors"), "outputs": trained.array("contexts")}
    shapes, epochs = trainer.model.shapes(config.model.dim), config.optimizer.epochs
    frozen = {name: Table(each, {}) for name, each in arrays.items() if name in shapes}
    placed = jax.device_put((trainer, frozen))
    shape, text = shapes["documents"], reader.known(text)

    def infer(first: int) -> np.ndarray:
        starts = text.starts[first : first + _DOCUMENTS + 1]
        group = Lines(text.words, text.ids[starts[0] : starts[-1]], starts - starts[0])
        table = Table(np.zeros(shape, np.float32), trainer.descent.optimizer.init(shape))
        positions, keep = group.positions, trainer.tiling.keep[group.ids]
        for epoch in range(epochs):
            generator = np.random.default_rng([config.optimizer.seed, epoch])
            kept = generator.random(group.lengths.max(), np.float32)[positions] < keep
            # The first epoch has every word, so that a short document never stays at zero.
            for batches in _batches(group.only(kept | (epoch == 0)), trainer.tiling):
                table = _learn(*placed, table, *batches, epoch, epochs)
                jax.block_until_ready(table)
        return np.asarray(table.values)[: len(starts) - 1]

    groups = threads.mapped(infer, range(0, len(text.lengths), _DOCUMENTS))
    return np.concatenate([np.zeros((0, shape[1]), np.float32), *groups])


def _batches(text: Lines, tiling: Any) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, int]]:
    """Spans and their lines [steps, lanes, C], the tiles' places in their documents, and steps."""
    size, (left, right) = tiling.size, tiling.margins
    tiles = -(-text.lengths // size)
    firsts, total = tiles.cumsum() - tiles, tiles.sum()
    length = (total + 1) * size + left + right
    tokens, lines = np.zeros(length, np.int32), np.full(length, -1, np.int32)
    places = left + (firsts * size).repeat(text.lengths) + text.positions
    tokens[places], lines[places] = text.ids, text.owners
    ranks = np.append(np.arange(total) - firsts.repeat(tiles), 0).astype(np.int32)
    cuts = np.append(firsts, total)[np.searchsorted(firsts, np.linspace(0, total, _LANES + 1))]
    steps = int(np.diff(cuts).max())
    for start in range(0, steps, _STEPS):
        chosen = cuts[:-1] + start + np.arange(_STEPS)[:, None]
        chosen[chosen >= cuts[1:]] = total  # An empty tile.
        span, own = (
            sliding_window_view(each, left + size + right)[chosen * size]
            for each in (tokens, lines)
        )
        yield span, own, ranks[chosen], min(_STEPS, steps - start)


@functools.partial(jax.jit, donate_argnums=2)
def _learn(
    trainer: Any,
    frozen: Tables,
    table: Table,
    spans: Array,
    lines: Array,
    ranks: Array,
    steps: int,
    epoch: int,
    epochs: int,
) -> Table:
    model, tiling, descent = trainer

    def alone(span: Array, own: Array, rank: Array) -> Any:
        batch = model.batch(tiling.of_spans(span[None], own[None]), fold(epoch, rank))
        return jax.tree.map(lambda each: each[0], batch)

    def one(index: Array, carry: tuple) -> tuple:
        make = functools.partial(jax.vmap(alone), spans[index], lines[index], ranks[index])
        touched, rest = step.only_if(index < steps, make)  # In memory, as in training.
        own = {"documents": touched.pop("documents")}
        batch = own, (step.gather(frozen, touched), rest)
        learner: Any = Frozen(model)
        progress = jnp.float32(epoch / epochs)
        return step.step(learner, descent, carry[0], carry[1], batch, progress, False)[:2]

    tables = {"documents": table}
    return jax.lax.fori_loop(0, steps, one, (tables, step.scratch_for(tables)))[0]["documents"]
