"""Samplers of negatives: from fixed weights, from the batch's own words, or a user's function."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.data.batches import Batch
from jaxvec.data.randomness import fold_in, integers, uniform
from jaxvec.errors import JaxvecError

_LEAST_PROBABILITY = 1e-30  # Keeps the logarithm of a weight of 0 finite.


class AliasSampler(NamedTuple):
    """Walker's alias method: pick a word evenly, and take it or, failing `accept`, its `alias`."""

    accept: Array | np.ndarray  # [V] float32
    alias: Array | np.ndarray  # [V] int32
    log_probability: Array | np.ndarray  # [V] float32

    def draw(self, seed: Array, shape: tuple[int, ...]) -> Array:
        word = integers(fold_in(seed, 0), shape, len(self.alias))
        accept, alias = (jnp.take(each, word, mode="clip") for each in (self.accept, self.alias))
        return jnp.where(uniform(fold_in(seed, 1), shape) < accept, word, alias)

    def sample(self, seed: Array, batch: Batch, shape: tuple[int, ...]) -> tuple[Array, None]:
        return self.draw(seed, shape), None


def unigram_sampler(counts: np.ndarray, exponent: float) -> AliasSampler:
    """Draws word w with a probability in proportion to `counts[w] ** exponent`."""
    return weighted_sampler(counts.astype(np.float64) ** exponent)


def weighted_sampler(weights: np.ndarray) -> AliasSampler:
    """Draws in proportion to `weights` [V], which are float64 and not negative."""
    mass = weights / weights.mean()
    is_rich = mass >= min(1, mass.max())
    poor, rich = np.flatnonzero(~is_rich), np.flatnonzero(is_rich)
    # Lay the poor words' deficits end to end, and the rich words' surpluses beside them. A
    # deficit is paid by the word in whose surplus it starts. One who overpays turns to the next.
    deficits = np.cumsum(np.append(0, 1 - mass[poor]))
    surpluses = np.cumsum(mass[rich] - 1)[:-1]
    accept, alias = np.minimum(mass, 1), np.arange(len(mass), dtype=np.int32)
    alias[poor] = rich[np.searchsorted(surpluses, deficits[:-1], side="right")]
    paid = deficits[np.searchsorted(deficits[:-1], surpluses)]
    accept[rich[:-1]], alias[rich[:-1]] = 1 - (paid - surpluses), rich[1:]
    logs = np.log((mass / len(mass)).clip(_LEAST_PROBABILITY))
    return AliasSampler(accept.astype(np.float32), alias, logs.astype(np.float32))


class InBatchSampler(NamedTuple):
    """Draws a group's negatives from the contexts of the batch's other groups.

    Words turn up there as often as they are trained on, p(w). Each is drawn in proportion to
    noise(w) / p(w), so that the negatives follow the noise distribution, and any loss is corrected.
    """

    noise: AliasSampler
    correction: Array | np.ndarray  # [V] float32

    @classmethod
    def of(cls, noise: AliasSampler, trained_counts: np.ndarray) -> "InBatchSampler":
        frequencies = trained_counts / trained_counts.sum()
        return cls(noise, (np.exp(noise.log_probability) / frequencies).astype(np.float32))

    @property
    def log_probability(self) -> Array | np.ndarray:
        return self.noise.log_probability

    def sample(self, seed: Array, batch: Batch, shape: tuple[int, ...]) -> tuple[Array, None]:
        if (groups := len(batch.contexts)) < 2:
            raise JaxvecError("--sampler=in_batch needs several tiles a step. Raise --batch_size.")
        words = batch.contexts.ravel()
        mass = jnp.take(self.correction, words, mode="clip") * (batch.weights.max(-2).ravel() > 0)
        ends = jnp.cumsum(mass)
        group_ends = ends.reshape(groups, -1)[:, -1:]
        own = jnp.diff(group_ends, axis=0, prepend=0)
        # Lay all groups' masses end to end. A point among the others' skips the group's own.
        others = ends[-1] - own
        points = uniform(fold_in(seed, 2), shape).reshape(groups, -1) * others
        points += own * (points >= group_ends - own)
        places = jnp.searchsorted(ends, points, side="right", method="scan_unrolled")
        # At the end of a chunk, all the other groups may be padding.
        spare = self.noise.draw(seed, points.shape)
        drawn = jnp.where(others > 1e-3, jnp.take(words, places, mode="clip"), spare)
        return drawn.reshape(shape), None


class FunctionSampler(struct.PyTreeNode):
    """A user's `function(key, batch, shape)`. It gives ids, or ids and [V] log probabilities."""

    function: Callable[..., Any] = struct.field(pytree_node=False)
    log_probability = None

    def sample(self, seed: Array, batch: Batch, shape: tuple[int, ...]) -> tuple[Array, Any]:
        drawn = self.function(jax.random.key(seed), batch, shape)
        ids, logs = drawn if isinstance(drawn, tuple) else (drawn, None)
        if jnp.shape(ids) != shape or not jnp.issubdtype(ids.dtype, jnp.integer):
            raise JaxvecError(
                f"The sampler must give integer ids of the shape that it is asked for, {shape}, "
                f"and not {jnp.result_type(ids)} of shape {jnp.shape(ids)}."
            )
        if logs is not None and jnp.shape(logs) != batch.word_counts.shape:
            raise JaxvecError(
                "A sampler's second result must be a log probability for each word, shape "
                f"{batch.word_counts.shape}, and not {jnp.shape(logs)}."
            )
        return jnp.asarray(ids, jnp.int32), None if logs is None else jnp.asarray(logs, jnp.float32)
