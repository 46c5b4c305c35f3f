"""The public view of the pipeline: its tiles, taken apart into pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec._io import forks
from jaxvec.data.batches import Batcher
from jaxvec.data.blocks import Chunking
from jaxvec.data.randomness import fold_in
from jaxvec.data.text.vocabulary import Word
from jaxvec.data.tiles import Kept, Tiling

_SHUFFLED_IDS = 2**25  # That are held and shuffled together.


class PairBatch(NamedTuple):
    center: np.ndarray  # [pairs] ids
    context: np.ndarray  # [pairs] ids
    negatives: np.ndarray  # [pairs, k] ids


@dataclass(frozen=True, eq=False, repr=False)
class Stream:
    """Batches of `size` pairs, but for the last. Iterating again gives the same ones.

    Id i is `words[i]`. Under a ramp, each center draws its radius, as in word2vec.
    """

    words: list[Word]
    chunking: Chunking
    batcher: Batcher
    size: int
    epochs: int
    seed: int
    shuffle: bool

    def __iter__(self) -> Iterator[PairBatch]:
        forks.refuse_inherited_jax()
        waiting = np.empty((0, 2 + self.batcher.negatives), np.int32)
        for epoch in range(self.epochs):
            for pairs in self._shuffled(epoch) if self.shuffle else self._pairs(epoch):
                waiting = np.concatenate([waiting, pairs])
                while len(waiting) >= self.size:
                    batch, waiting = waiting[: self.size], waiting[self.size :]
                    yield PairBatch(batch[:, 0], batch[:, 1], batch[:, 2:])
        if len(waiting):
            yield PairBatch(waiting[:, 0], waiting[:, 1], waiting[:, 2:])

    def _pairs(self, epoch: int) -> Iterator[np.ndarray]:
        batcher = jax.device_put(self.batcher)
        for index, chunk in enumerate(self.chunking.epoch(self.seed, epoch)):
            key = fold_in(fold_in(self.seed, epoch), index)
            kept = _prepare(batcher.tiling, chunk, fold_in(key, 0))
            for step in range(int(kept.steps)):
                rows, drawn = _candidates(batcher, kept, step, key)
                yield np.asarray(rows)[np.asarray(drawn)]

    def _shuffled(self, epoch: int) -> Iterator[np.ndarray]:
        """The blocks of text come in a random order, so a buffer of them is a fair sample."""
        generator, parts = np.random.default_rng([self.seed, epoch, 1]), self._pairs(epoch)
        for first in parts:
            held, size = [first], first.size
            while size < _SHUFFLED_IDS and (part := next(parts, None)) is not None:
                held.append(part)
                size += part.size
            pairs = np.concatenate(held)
            yield pairs.take(generator.permutation(len(pairs)), 0)


_prepare = jax.jit(Tiling.prepare)


@jax.jit
def _candidates(batcher: Batcher, kept: Kept, step: Array, key: Array) -> tuple[Array, Array]:
    """[..., C, 2 + k] rows of center, context and negatives, and which of them are pairs."""
    shared = batcher.shared(fold_in(key, step + 1), jnp.zeros(()))
    batch = batcher.batch(batcher.tiling.tiles(kept, step), shared)
    pairs = jnp.broadcast_arrays(batch.centers[..., None], batch.contexts[..., None, :])
    negatives = batch.negatives.reshape(*batch.weights.shape, -1)
    return jnp.concatenate([jnp.stack(pairs, -1), negatives], -1), batch.draw_pairs()
