"""A round: the devices train on their shares of one chunk. It is one compiled program."""

import functools
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh, PartitionSpec

from jaxvec.data.randomness import fold
from jaxvec.models.contracts import Model
from jaxvec.training import replicas
from jaxvec.training.replicas import AXIS
from jaxvec.training.sharding import own_tiles
from jaxvec.training.step import Descent, Measured, Tables, only_if, scratch_for, step

# An accelerator waits for its host at every branch, the loop's own too. So it runs this many steps
# in a straight line. Those past the chunk's end have only empty tiles, and change nothing.
_STRAIGHT_STEPS = 8


class Tiler(Protocol):
    """A pytree that cuts a chunk into batches of `count` tiles of `size` items."""

    @property
    def size(self) -> int: ...

    @property
    def count(self) -> int: ...

    def prepare(self, chunk: Array, key: Array) -> Any:
        """Does what is done once a chunk, alike wherever its padding lies. Gives its `steps`."""

    def tiles(self, prepared: Any, step: Array, /) -> Any:
        """Batch `step`, which is empty from `prepared.steps` on."""


class Trainer(NamedTuple):
    """All that stays the same through a run."""

    model: Model
    tiling: Tiler
    descent: Descent

    def batch(
        self, prepared: Any, index: Array, key: Array, on_cpu: bool, axis_name: str | None = None
    ) -> Any:
        def make() -> Any:
            touched, rest = self.model.batch(
                self.tiling.tiles(prepared, index), fold(key, index + 1)
            )
            return touched, own_tiles(rest, axis_name)

        # On a CPU the condition always holds. It puts the batch in memory, where XLA would
        # otherwise fuse its making into the loop over the scores, which then would not vectorise.
        return only_if(index < prepared.steps if on_cpu else True, make)


class Layout(NamedTuple):
    """Where a run trains: on replicas of its tables, or on one copy that is `split` by column."""

    mesh: Mesh
    split: bool
    width: int  # Of a whole row.
    padding: int = 0  # Columns of zeros after it, unless it is split.

    @property
    def merges(self) -> bool:
        return self.mesh.size > 1 and not self.split

    @property
    def on_cpu(self) -> bool:
        return self.mesh.devices.flat[0].platform == "cpu"


class Carry(NamedTuple):
    own: Tables
    common: Tables  # Where the replicas last agreed. Empty if there are none.


class Position(NamedTuple):
    """Everything random in a round follows from this, so there is no generator state to save."""

    seed: Any
    round: Any
    rounds: Any
    slabs: Any  # To merge afterwards.
    measure_every: Any  # Steps between two whose loss is computed.
    wish: Any  # A process's own. All learn the largest, so that they save or stop together.


def _train_chunk(
    layout: Layout, trainer: Trainer, tables: Tables, chunk: Array, at: Position
) -> tuple[Tables, Measured]:
    model, tiling, descent = trainer
    axis_name = AXIS if layout.split else None
    if layout.split:
        chunk = jax.lax.all_gather(chunk, AXIS, tiled=True)
    key = fold(fold(at.seed, at.round), jax.lax.axis_index(AXIS) if layout.merges else 0)
    prepared = tiling.prepare(chunk, fold(key, 0))
    straight = 1 if layout.on_cpu else _STRAIGHT_STEPS

    def one(index: Array, carry: tuple, first: bool) -> tuple:
        tables, scratch, total = carry
        batch = trainer.batch(prepared, index, key, layout.on_cpu, axis_name)
        progress = (at.round + jnp.minimum(1, index / prepared.steps)) / at.rounds
        due = index % at.measure_every == 0
        tables, scratch, measured = step(
            model,
            descent,
            tables,
            scratch,
            batch,
            progress,
            due if layout.on_cpu else first,
            axis_name=axis_name,
            width=layout.width,
        )
        return tables, scratch, total + due * jnp.stack(measured).astype(total.dtype)

    def several(index: Array, carry: tuple) -> tuple:
        for offset in range(straight):
            carry = one(index * straight + offset, carry, first=not offset)
        return carry

    carry = tables, scratch_for(tables), jnp.zeros(len(Measured._fields), jnp.float32)
    tables, _, total = jax.lax.fori_loop(
        jnp.int32(0), -(-prepared.steps // straight), several, carry
    )
    return tables, Measured(*total)


def _round(
    layout: Layout, trainer: Trainer, carry: Carry, chunk: Array, position: Array
) -> tuple[Carry, Array]:
    at = Position(*position)
    own, measured = _train_chunk(layout, trainer, carry.own, chunk, at)
    common = carry.common
    if layout.merges:
        common, own = replicas.merge(trainer.descent.optimizer, common, own, at.slabs)
    return Carry(own, common), jax.lax.all_gather(jnp.stack([*measured, at.wish]), AXIS)


@functools.cache
def round_on(layout: Layout) -> jax.stages.Wrapped:
    """The jitted round. Tables, chunks and positions are the devices' own, laid end to end.

    It gives the new carry, and a row for each device: what it measured, and its wish.
    """
    same, own = PartitionSpec(), PartitionSpec(AXIS)
    specs: Any = {"in_specs": (same, own, own, own), "out_specs": (own, same), "check_vma": False}
    mapped = jax.shard_map(functools.partial(_round, layout), mesh=layout.mesh, **specs)
    return jax.jit(mapped, donate_argnums=1)
