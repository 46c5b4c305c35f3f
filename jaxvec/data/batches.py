"""The batch that a model's loss sees, and how it is made from a chunk of the data."""

import math
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec.data.randomness import fold_in, integers, uniform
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
    """Makes a model's batches from a tiling's: it groups the tiles, and draws the negatives.

    Attributes:
      negatives: for each prediction, unless there are `shared_negatives`.
      shared_negatives: for each group of tiles.
      group_tiles: how many tiles a group has, at most.
      as_pairs: whether windows are taken apart, so that each pair is a tile.
      draws_radius: whether only the pairs within a random radius are, each with the weight 1.
      one_prediction: whether a center makes one prediction, as in CBOW, or one for each context.
    """

    tiling: Tiler
    word_counts: Array | np.ndarray
    sampler: Sampler | None = None
    negatives: int = struct.field(pytree_node=False, default=0)
    shared_negatives: int = struct.field(pytree_node=False, default=0)
    group_tiles: int = struct.field(pytree_node=False, default=1)
    as_pairs: bool = struct.field(pytree_node=False, default=False)
    draws_radius: bool = struct.field(pytree_node=False, default=False)
    one_prediction: bool = struct.field(pytree_node=False, default=False)

    def shared(self, seed: Array, progress: Array) -> Shared:
        offsets = None if self.as_pairs else self.tiling.offsets
        return Shared(seed, progress, offsets, self.word_counts, self.sampler)

    def batch(self, tiles: Batch, shared: Shared) -> Batch:
        """From [tiles, ...] to [groups, tiles of a group, ...]."""
        groups = len(tiles.centers) // math.gcd(len(tiles.centers), self.group_tiles)
        if self.as_pairs and self.tiling.offsets is None:
            tiles = _given_pairs(tiles)
        elif self.as_pairs:
            window = self.tiling.window  # type: ignore[attr-defined]
            weights = window.weight(window.offsets)
            chances = np.float32(weights if self.draws_radius else weights > 0)
            tiles = _window_pairs(tiles, chances, fold_in(shared.seed, 4), groups)
        batch = jax.tree.map(lambda each: each.reshape(groups, -1, *each.shape[1:]), tiles)
        batch = batch.replace(shared=shared)
        if not self.sampler:
            return batch
        if self.shared_negatives:
            return batch.with_negatives((groups, 1, self.shared_negatives))
        *leading, centers, contexts = batch.weights.shape
        predictions = centers if self.one_prediction else centers * contexts
        return batch.with_negatives((*leading, predictions * self.negatives))


def _given_pairs(tiles: Batch) -> Batch:
    """Each pair as a tile. They were read with each context in place of a line."""
    contexts = tiles.segment_ids.reshape(-1, 1)
    weights = (contexts[..., None] >= 0).astype(jnp.float32)
    return Batch.of(tiles.centers.reshape(-1, 1), jnp.maximum(contexts, 0), weights)


def _window_pairs(tiles: Batch, chances: Any, key: Array, multiple: int) -> Batch:
    """The pairs of tiles with a halo, each as a tile. `chances` [window] are those of being taken.

    A center takes the offsets whose chance exceeds its one draw, which makes a random radius. The
    N centers' draws lie 1/N apart. Each is still uniform, but the number of pairs at each offset is
    then known beforehand, so hardly a slot stays empty. The slots are a `multiple`, and go by
    offset, so that a center's pairs fall into different groups.
    """
    count, size = tiles.centers.size, tiles.centers.shape[1]
    place, rank = np.nonzero(chances[:, None] * count > np.arange(count))
    spare = -len(rank) % multiple  # These have a rank that no radius reaches.
    place = np.pad(place, (0, spare), "edge").astype(np.int32)
    rank = np.pad(rank, (0, spare), constant_values=count).astype(np.int32)

    drawn = uniform(fold_in(key, 0), ()) < chances[place] * count - rank
    tile, center = jnp.divmod((rank + integers(fold_in(key, 1), (), count)) % count, size)
    weights = drawn * tiles.weights[tile, center, center + place] / chances[place]
    return Batch.of(
        tiles.centers[tile, center, None],
        tiles.contexts[tile, center + place, None],
        weights[:, None, None],
        segment_ids=tiles.segment_ids[tile, center, None],
    )
