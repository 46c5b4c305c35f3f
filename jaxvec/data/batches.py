"""The batch that a model's loss sees, and how it is made from a chunk of the data."""

import math
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.data.randomness import fold_in, uniform
from jaxvec.errors import JaxvecError


class Sampler(Protocol):
    """A pytree that draws negatives. `samplers.py` has them."""

    @property
    def log_probability(self) -> Array | np.ndarray | None:
        """[V] of each word being drawn, if that is the same in every step."""

    def sample(self, seed: Array, batch: "Batch", shape: tuple[int, ...]) -> tuple[Array, Any]:
        """Ids of this shape, and [V] log probabilities if they are this batch's own."""


class Shared(NamedTuple):
    """The parts of a batch that are the same for all its tiles."""

    seed: Array  # uint32, for `data/randomness.py`
    progress: Array
    offsets: Array | np.ndarray | None
    word_counts: Array | np.ndarray
    sampler: Sampler | None
    log_probability: Array | None = None  # [V], from a sampler that computes it for each batch


class Batch(struct.PyTreeNode):
    """T centers in each tile, with C candidates for their contexts and K negatives.

    The leading axes `...` count tiles, and broadcast: negatives that several tiles share have
    length 1 along that axis. Padding has the id 0 and the weight 0. What a model does not read is
    never computed.

    Attributes:
      centers: [..., T] word ids.
      contexts: [..., C] word ids.
      weights: [..., T, C] how much each pair counts; 0 outside the window, the line or the data.
      center_weights: [..., T] how many examples each center stands for; 0 for padding.
      negatives: [..., K] word ids from the sampler.
      segment_ids: [..., T] the line or document of each center; negative for padding.
      counts: [..., T, C] co-occurrence counts, which are 1 where the weight is 0.
      extra: whatever the model's `prepare` adds.
    """

    centers: Array
    contexts: Array
    weights: Array
    center_weights: Array
    negatives: Any = None
    segment_ids: Any = None
    counts: Any = None
    extra: Any = None
    shared: Any = None

    @classmethod
    def of(cls, centers: Array, contexts: Array, weights: Array, **more: Any) -> "Batch":
        return cls(centers, contexts, weights, weights.sum(-1), **more)

    @property
    def offsets(self) -> Array:
        """[T, C] each context's position less the center's."""
        if self.shared.offsets is None:
            raise JaxvecError("Only a batch of windows has offsets.")
        return jnp.asarray(self.shared.offsets)

    @property
    def seed(self) -> Array:
        """A uint32 that differs from step to step."""
        return self.shared.seed

    @property
    def key(self) -> Array:
        """A JAX random key for this step."""
        return jax.random.key(fold_in(self.seed, 3))

    @property
    def progress(self) -> Array:
        """How much of the run is done, from 0 to 1."""
        return self.shared.progress

    @property
    def word_counts(self) -> Array:
        """[V] how often each word or context occurs in the corpus, as floats."""
        return jnp.asarray(self.shared.word_counts)

    def log_noise(self, ids: Array) -> Array:
        """The log probability with which the sampler draws each of these ids."""
        shared = self.shared
        fixed = shared.sampler and shared.sampler.log_probability
        if (logs := shared.log_probability if fixed is None else fixed) is None:
            raise JaxvecError(
                "The loss needs the log probabilities of the negatives. A sampler of your own "
                "must then return (ids, log_probabilities), with one of those for each word."
            )
        return jnp.take(logs, ids, mode="clip")

    def draw_pairs(self) -> Array:
        """[..., T, C] booleans: the pairs within word2vec's random radius, one for each center."""
        return self.weights > uniform(fold_in(self.seed, 0), (*self.centers.shape, 1))

    def with_negatives(self, shape: tuple[int, ...]) -> "Batch":
        """The batch with `negatives` of this shape, whose first axis is the batch's own."""
        ids, logs = self.shared.sampler.sample(fold_in(self.seed, 1), self, shape)
        return self.replace(negatives=ids, shared=self.shared._replace(log_probability=logs))


class Tiler(Protocol):
    """A pytree that cuts a chunk into batches of `count` tiles of `size` items."""

    @property
    def size(self) -> int: ...

    @property
    def count(self) -> int: ...

    @property
    def offsets(self) -> np.ndarray | None: ...

    def prepare(self, chunk: Array, key: Array) -> Any:
        """Does the work that is needed once for a chunk. The result has the number of `steps`.

        It must not depend on where in the chunk the padding lies.
        """

    def tiles(self, prepared: Any, step: Array, /) -> Batch:
        """Batch `step`, with one leading axis. It is empty from `prepared.steps` on."""


class Batcher(struct.PyTreeNode):
    """Makes a model's batches from a tiling's: it groups the tiles, and draws the negatives."""

    tiling: Tiler
    word_counts: Array | np.ndarray
    sampler: Sampler | None = None
    negatives: int = struct.field(pytree_node=False, default=0)  # For each pair.
    shared_negatives: int = struct.field(pytree_node=False, default=0)
    sharing_tiles: int = struct.field(pytree_node=False, default=1)
    as_pairs: bool = struct.field(pytree_node=False, default=False)

    def shared(self, seed: Array, progress: Array) -> Shared:
        offsets = None if self.as_pairs else self.tiling.offsets
        return Shared(seed, progress, offsets, self.word_counts, self.sampler)

    def batch(self, tiles: Batch, shared: Shared) -> Batch:
        """From [tiles, ...] to [groups, tiles of a group, ...], where a group shares negatives."""
        count = len(tiles.centers)
        if self.as_pairs:
            tiles = _pairs_of(tiles.replace(shared=shared), self.tiling.offsets)
        groups = count // math.gcd(count, self.sharing_tiles if self.shared_negatives else 1)
        batch = jax.tree.map(lambda each: each.reshape(groups, -1, *each.shape[1:]), tiles)
        batch = batch.replace(shared=shared)
        if not self.sampler:
            return batch
        if self.shared_negatives:
            return batch.with_negatives((groups, 1, self.shared_negatives))
        *leading, centers, contexts = batch.weights.shape
        return batch.with_negatives((*leading, centers * contexts * self.negatives))


def _pairs_of(tiles: Batch, offsets: np.ndarray | None) -> Batch:
    """Takes windows apart, so that each pair is a tile. Each center draws its radius."""
    if offsets is None:  # They were given as pairs, with each context in place of a line.
        contexts = tiles.segment_ids.reshape(-1, 1)
        weights = (contexts[..., None] >= 0).astype(jnp.float32)
        return Batch.of(tiles.centers.reshape(-1, 1), jnp.maximum(contexts, 0), weights)
    left, right = -offsets[0, 0], offsets[-1, -1]
    center, context = np.nonzero((offsets != 0) & (-left <= offsets) & (offsets <= right))
    return Batch.of(
        tiles.centers[:, center].reshape(-1, 1),
        tiles.contexts[:, context].reshape(-1, 1),
        tiles.draw_pairs()[:, center, context].reshape(-1, 1, 1).astype(jnp.float32),
    )
