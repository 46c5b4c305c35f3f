"""A round: the devices train on their shares of one chunk. It is one compiled program."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh, PartitionSpec

from jaxvec.training import replicas
from jaxvec.training.devices import AXIS
from jaxvec.training.learner import Chunk, Learner
from jaxvec.training.step import Metrics, State, TableState, besides_tables, step, with_scratch

# An accelerator waits for its host at every branch, the loop's own too. So it runs this many steps
# in a straight line. Those past the chunk's end have only empty tiles, and change nothing.
_STRAIGHT_STEPS = 8


class Layout(NamedTuple):
    """Where a run trains: on replicas of its tables, or on one copy that is `split` by column."""

    mesh: Mesh
    split: bool
    padding: tuple[tuple[str, int], ...] = ()  # Tables with so many more columns, of zeros.

    @property
    def merges(self) -> bool:
        return self.mesh.size > 1 and not self.split

    @property
    def on_cpu(self) -> bool:
        return self.mesh.devices.flat[0].platform == "cpu"


class Carry(NamedTuple):
    """On the devices. All but the tables has a leading axis for them."""

    state: State
    synced_tables: dict[str, TableState]  # Where the replicas last agreed; empty if there are none.


class Position(NamedTuple):
    """Everything random in a round follows from this, so there is no generator state to save."""

    seed: Any
    round: Any
    rounds: Any
    slabs: Any  # To merge afterwards.
    measure_every: Any  # Steps between two whose loss is computed.
    action: Any  # This host's request to save or stop. The strongest over all hosts wins.


def _train_chunk(
    layout: Layout, learner: Learner, state: State, data: Array, at: Position
) -> tuple[State, Array]:
    axis_name = AXIS if layout.split else None
    if layout.split:
        data = jax.lax.all_gather(data, AXIS, tiled=True)
    replica = jax.lax.axis_index(AXIS) if layout.merges else 0
    chunk = Chunk.of(learner, data, at.seed, at.round, at.rounds, layout.on_cpu, replica)
    straight = 1 if layout.on_cpu else _STRAIGHT_STEPS

    def steps(turn: Array, carry: tuple[State, Array]) -> tuple[State, Array]:
        state, total = carry
        for offset in range(straight):
            index = turn * straight + offset
            batch, model = chunk.batch(index, axis_name), learner.model
            due = index % at.measure_every == 0
            measure = due if layout.on_cpu else not offset
            state, metrics = step(
                model, learner.structure, learner.rule, state, batch, measure, axis_name
            )
            total += due * jnp.stack(metrics).astype(total.dtype)
        return state, total

    start = with_scratch(state), jnp.zeros(len(Metrics._fields), jnp.float32)
    state, total = jax.lax.fori_loop(jnp.int32(0), -(-chunk.steps // straight), steps, start)
    return state._replace(scratch=None), total


def _round(
    layout: Layout, learner: Learner, carry: Carry, data: Array, position: Array
) -> tuple[Carry, Array]:
    at, synced = Position(*position), carry.synced_tables
    state, metrics = _train_chunk(
        layout, learner, besides_tables(lambda x: x[0], carry.state), data, at
    )
    if layout.merges:
        state, synced = replicas.merge(learner, state, synced, at.slabs)
    carry = Carry(besides_tables(lambda x: x[None], state), synced)
    return carry, jax.lax.all_gather(jnp.stack([*metrics, at.action]), AXIS)


@functools.lru_cache(64)
def round_on(layout: Layout, learner_tree: Any) -> jax.stages.Wrapped:
    """The jitted round. Tables, chunks and positions are the devices' own, laid end to end.

    It takes the leaves of a learner, so that its executable serves any learner with the same
    program. It gives the new carry, and a row for each device: its metrics and its action.
    """

    def flat_round(leaves: list[Array], *rest: Any) -> tuple[Carry, Array]:
        return _round(layout, learner_tree.unflatten(leaves), *rest)

    same, own = PartitionSpec(), PartitionSpec(AXIS)
    specs: Any = {"in_specs": (same, own, own, own), "out_specs": (own, same), "check_vma": False}
    mapped = jax.shard_map(flat_round, mesh=layout.mesh, **specs)
    return jax.jit(mapped, donate_argnums=1, keep_unused=True)
