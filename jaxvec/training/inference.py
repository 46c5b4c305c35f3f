"""Learns a row for each line of a new text: the training step, with all other tables frozen.

A batch has one tile from each of a few lanes, and a lane takes its lines in turn. All that is
random follows from the epoch and the place in the line, so no other line matters.
"""

import functools
import math
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.lib.stride_tricks import sliding_window_view

from jaxvec._io import threads
from jaxvec.data.batches import Batch, Batcher
from jaxvec.data.randomness import fold_in
from jaxvec.data.text.lines import Lines
from jaxvec.optimizers import OPTIMIZERS, SCHEDULES
from jaxvec.training import compiling, step
from jaxvec.training.learner import Learner, Static
from jaxvec.training.params import Structure, Table
from jaxvec.training.step import State, UpdateRule

_LINES, _LANES, _STEPS = 2048, 16, 128  # Of one compiled call.


class Settings(NamedTuple):
    optimizer: str
    learning_rate: float
    max_move: float
    epochs: int
    seed: int


def learn_rows(
    model: Any,
    name: str,
    dim: int,
    frozen: Mapping[str, np.ndarray],
    batcher: Batcher,
    settings: Settings,
    text: Lines,
) -> np.ndarray:
    """[lines, dim] rows of the table `name`, which the model looks up by a batch's segment ids."""
    empty, tiling = np.zeros((_LINES, dim), np.float32), batcher.tiling
    rates = settings.learning_rate, 0.0, settings.max_move or math.inf
    rule = UpdateRule(*rates, OPTIMIZERS[settings.optimizer], None, SCHEDULES["linear"])
    static = Static(model.with_constants(None), model)
    learner = Learner(static, model.constants, Structure.of({name: Table(empty)}), batcher, rule)
    placed = jax.device_put((learner, frozen))

    def infer(first: int) -> np.ndarray:
        starts = text.starts[first : first + _LINES + 1]
        group = Lines(text.words, text.ids[starts[0] : starts[-1]], starts - starts[0])
        state = rule.init({name: empty.copy()}, {})
        positions, keep = group.positions, tiling.keep[group.ids]  # type: ignore[attr-defined]
        for epoch in range(settings.epochs):
            generator = np.random.default_rng([settings.seed, epoch])
            kept = generator.random(group.lengths.max(), np.float32)[positions] < keep
            # The first epoch has every word, so that a short line never stays at zero.
            for batches in _batches(group.only(kept | (epoch == 0)), tiling):
                state = _learn(*placed, state, *batches, epoch, settings.epochs)
                jax.block_until_ready(state)
        return np.asarray(state.tables[name].values)[: len(starts) - 1]

    return np.concatenate([empty[:0], *threads.mapped(infer, range(0, len(text.lengths), _LINES))])


def _batches(text: Lines, tiling: Any) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, int]]:
    """Contexts and segment ids [steps, lanes, C], the tiles' places in their lines, and steps."""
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
        contexts, segment_ids = (
            sliding_window_view(each, left + size + right)[chosen * size]
            for each in (tokens, lines)
        )
        yield contexts, segment_ids, ranks[chosen], min(_STEPS, steps - start)


@functools.partial(jax.jit, donate_argnums=2)
def _learn(
    learner: Learner,
    frozen: dict[str, Array],
    state: State,
    contexts: Array,
    segment_ids: Array,
    ranks: Array,
    steps: int,
    epoch: int,
    epochs: int,
) -> State:
    model, batcher = learner.model, learner.batcher
    tiling: Any = batcher.tiling
    progress = jnp.float32(epoch / epochs)

    def alone(ids: Array, segments: Array, rank: Array) -> Batch:
        shared = batcher.shared(fold_in(epoch, rank), progress)
        batch = model.prepare(batcher.batch(tiling.of_contexts(ids[None], segments[None]), shared))
        return jax.tree.map(lambda each: each[0], batch.replace(shared=None))

    def loss(params: Any, batch: Batch) -> Array:
        with compiling.fresh_traces():
            return model.loss({**frozen, **params}, batch)

    partly_frozen: Any = SimpleNamespace(loss=loss, project=model.project)

    def one(index: Array, state: State) -> State:
        make = functools.partial(jax.vmap(alone), contexts[index], segment_ids[index], ranks[index])
        batch = step.only_if(index < steps, make)  # In memory, as in training.
        batch = batch.replace(shared=batcher.shared(fold_in(epoch, index), progress))
        return step.step(partly_frozen, learner.structure, learner.rule, state, batch, False)[0]

    return jax.lax.fori_loop(0, steps, one, step.with_scratch(state))._replace(scratch=None)
