"""A round: each device trains on one chunk, and then they merge. It is one compiled program."""

import functools
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh, PartitionSpec

from jaxvec.models.contracts import Model
from jaxvec.pipeline.randomness import fold
from jaxvec.training import replicas
from jaxvec.training.step import Descent, Tables, only_if, scratch_for, step


class Tiler(Protocol):
    """A pytree that cuts a chunk into batches of `count` tiles of `size` items."""

    @property
    def size(self) -> int: ...

    @property
    def count(self) -> int: ...

    def prepare(self, chunk: Array, key: Array) -> Any:
        """Does what is done once a chunk. The result's `steps` is its number of batches."""

    def tiles(self, prepared: Any, step: Array, /) -> Any: ...


class Trainer(NamedTuple):
    """All that stays the same through a run."""

    model: Model
    tiling: Tiler
    descent: Descent


class Carry(NamedTuple):
    own: Tables
    common: Tables  # Where the replicas last agreed. Empty on one device.


class Position(NamedTuple):
    """Everything random in a round follows from this, so there is no generator state to save."""

    seed: int
    round: int
    rounds: int
    slabs: int  # To merge afterwards.
    measure_every: int  # Steps between two whose loss is computed.


def _train_chunk(
    trainer: Trainer, tables: Tables, chunk: Array, at: Position
) -> tuple[Tables, Array]:
    """Trains on one device's chunk. Also returns the sum of what its steps measured."""
    key = fold(fold(at.seed, at.round), jax.lax.axis_index(replicas.AXIS))
    model, tiling, descent = trainer
    kept = tiling.prepare(chunk, fold(key, 0))

    def body(index: Array, carry: tuple) -> tuple:
        tables, scratch, total = carry
        # The condition always holds. It puts the batch in memory, where XLA would otherwise fuse
        # its making into the loop over the scores, which then no longer vectorises.
        batch = only_if(
            index < kept.steps, lambda: model.batch(tiling.tiles(kept, index), fold(key, index + 1))
        )
        progress = (at.round + index / kept.steps) / at.rounds
        measure = index % at.measure_every == 0
        tables, scratch, loss = step(model, descent, tables, scratch, batch, progress, measure)
        return tables, scratch, total + loss.astype(total.dtype)

    carry = tables, scratch_for(tables), jnp.zeros(3, jnp.float32)
    tables, _, loss = jax.lax.fori_loop(jnp.int32(0), kept.steps, body, carry)
    return tables, loss


def _round(trainer: Trainer, carry: Carry, chunk: Array, at: Position) -> tuple[Carry, Array]:
    own, loss = _train_chunk(trainer, carry.own, chunk, at)
    common = carry.common
    if common:
        common, own = replicas.merge(trainer.descent.optimizer, common, own, jnp.int32(at.slabs))
    return Carry(own, common), loss[None]


@functools.cache
def round_on(mesh: Mesh) -> jax.stages.Wrapped:
    """The jitted round. Tables and chunks are the devices' own, laid end to end."""
    same, own = PartitionSpec(), PartitionSpec(replicas.AXIS)
    specs: Any = {"in_specs": (same, own, own, same), "out_specs": own}
    return jax.jit(jax.shard_map(_round, mesh=mesh, check_vma=False, **specs), donate_argnums=1)
