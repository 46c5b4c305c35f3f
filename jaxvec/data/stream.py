"""The public view of the pipeline: its tiles, taken apart into pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec._io import forks
from jaxvec.data.blocks import Chunking
from jaxvec.data.randomness import fold
from jaxvec.data.text.vocabulary import Word
from jaxvec.data.tiles import Kept, Tiling
from jaxvec.samplers import Noise


class Batch(NamedTuple):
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
    tiling: Tiling
    noise: Noise
    negatives: int
    size: int
    epochs: int
    seed: int

    def __iter__(self) -> Iterator[Batch]:
        waiting = np.empty((0, 2 + self.negatives), np.int32)
        for pairs in self._pairs():
            waiting = np.concatenate([waiting, pairs])
            while len(waiting) >= self.size:
                batch, waiting = waiting[: self.size], waiting[self.size :]
                yield Batch(batch[:, 0], batch[:, 1], batch[:, 2:])
        if len(waiting):
            yield Batch(waiting[:, 0], waiting[:, 1], waiting[:, 2:])

    def _pairs(self) -> Iterator[np.ndarray]:
        forks.refuse_inherited_jax()
        tiling, noise = jax.device_put((self.tiling, self.noise))
        for epoch in range(self.epochs):
            for index, chunk in enumerate(self.chunking.epoch(self.seed, epoch)):
                key = fold(fold(self.seed, epoch), index)
                kept = _prepare(tiling, chunk, fold(key, 0))
                for step in range(int(kept.steps)):
                    rows, drawn = _candidates(tiling, noise, kept, step, key, self.negatives)
                    yield np.asarray(rows)[np.asarray(drawn)]


_prepare = jax.jit(Tiling.prepare)


@jax.jit(static_argnames="negatives")
def _candidates(
    tiling: Tiling, noise: Noise, kept: Kept, step: Array, key: Array, negatives: int
) -> tuple[Array, Array]:
    """[n, B, C, 2 + k] rows of center, context and negatives, and which of them are pairs."""
    key = fold(key, step + 1)
    tiles = tiling.tiles(kept, step)
    pairs = jnp.stack(jnp.broadcast_arrays(tiles.centers[..., None], tiles.span[:, None]), -1)
    drawn = noise.draw(fold(key, 1), (*tiles.weights.shape, negatives))
    return jnp.concatenate([pairs, drawn], -1), tiles.draw_pairs(fold(key, 0))
