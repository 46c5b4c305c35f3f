"""All that stays the same through a run, as one pytree, and the chunks that it trains on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxvec.data.batches import Batch, Batcher
from jaxvec.data.randomness import fold_in
from jaxvec.errors import JaxvecError
from jaxvec.training.params import Structure
from jaxvec.training.sharding import own_tiles
from jaxvec.training.step import Trainable, UpdateRule, only_if


@dataclass(frozen=True)
class Static:
    """Holds any value where JAX needs a hashable one. Equal keys share their compiled programs."""

    value: Any = field(compare=False)
    key: Any = field(default_factory=object)


class Learner(struct.PyTreeNode):
    """A model with its batches and its update rule. Its arrays are arguments of compiled code."""

    static_model: Static = struct.field(pytree_node=False)  # Without its constants.
    constants: Any
    structure: Structure = struct.field(pytree_node=False)
    batcher: Batcher
    rule: UpdateRule

    @property
    def model(self) -> Trainable:
        return self.static_model.value.with_constants(self.constants)


class Chunk(struct.PyTreeNode):
    """The batches of one round. It is a pytree, so a jitted loop can make them as it goes.

    `chunk[i]` is batch i of `chunk.steps`, and i may be traced.
    """

    learner: Learner
    prepared: Any
    seed: Array
    round: Array
    rounds: Array
    on_cpu: bool = struct.field(pytree_node=False)

    @classmethod
    def of(
        cls,
        learner: Learner,
        data: Array,
        seed: Any,
        round: Any,
        rounds: Any,
        on_cpu: bool,
        replica: Any = 0,
    ) -> "Chunk":
        """Subsamples `data`, and lays out its tiles. `seed` is the run's."""
        seed = fold_in(fold_in(seed, round), replica)
        prepared = learner.batcher.tiling.prepare(data, fold_in(seed, 0))
        return cls(learner, prepared, seed, round, rounds, on_cpu)

    @property
    def steps(self) -> Array:
        return self.prepared.steps

    def __getitem__(self, index: Array | int) -> Batch:
        return self.batch(jnp.asarray(index, jnp.int32))

    def __iter__(self) -> Iterator[Batch]:
        return (_batch(self, jnp.int32(index)) for index in range(int(self.steps)))

    def batch(self, index: Array, axis_name: str | None = None) -> Batch:
        """Batch `index` as the model has prepared it, or this device's share of that."""
        batcher = self.learner.batcher
        progress = (self.round + jnp.minimum(1, index / jnp.maximum(1, self.steps))) / self.rounds
        shared = batcher.shared(fold_in(self.seed, index + 1), progress)

        def make() -> tuple[Batch, Any]:
            tiles = batcher.tiling.tiles(self.prepared, index)
            batch = own_share(prepared(self.learner.model, batcher.batch(tiles, shared)), axis_name)
            return batch.replace(shared=None), batch.shared.log_probability

        # On a CPU the condition always holds. It puts the batch in memory, where XLA would
        # otherwise fuse its making into the loop over the scores, which then would not vectorise.
        batch, logs = only_if(index < self.steps if self.on_cpu else True, make)
        return batch.replace(shared=_own_seed(shared, axis_name)._replace(log_probability=logs))


_batch = jax.jit(Chunk.batch)


def prepared(model: Trainable, batch: Batch) -> Batch:
    if not isinstance(result := model.prepare(batch), Batch):
        raise JaxvecError("A model's `prepare` must return a batch, as batch.replace(extra=...).")
    return result


def own_share(batch: Batch, axis_name: str | None) -> Batch:
    """This device's tiles of a batch."""
    if not axis_name:
        return batch
    by_tile, groups = batch.replace(shared=None), len(batch.centers)
    if any(jnp.shape(each)[:1] != (groups,) for each in jax.tree.leaves(by_tile)):
        raise JaxvecError(
            "Devices share a batch out by its first axis, so every array that `prepare` adds must "
            "have that axis too. Built-in models have it with --parallel=exact."
        )
    own, numbers = own_tiles((by_tile, jnp.arange(groups)), axis_name)
    first = len(numbers) * jax.lax.axis_index(axis_name)
    real = numbers == first + jnp.arange(len(numbers))  # The others only fill the share up.
    weights = (own.center_weights.T * real).T
    return own.replace(center_weights=weights, shared=_own_seed(batch.shared, axis_name))


def _own_seed(shared: Any, axis_name: str | None) -> Any:
    """What a loss draws must differ between the devices' shares."""
    if not axis_name:
        return shared
    return shared._replace(seed=fold_in(shared.seed, jax.lax.axis_index(axis_name)))
