"""The training loop: feeds rounds to the devices."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Protocol

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxvec.training import devices, monitor, replicas
from jaxvec.training.rounds import Carry, Position, Trainer, round_on
from jaxvec.training.step import Table, Tables


class Feed(Protocol):
    """The host's source of int32 chunks, all of one `shape`, `chunks` of them an epoch."""

    @property
    def chunks(self) -> int: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    def epoch(self, seed: int, epoch: int) -> Iterator[np.ndarray]: ...


def train(
    trainer: Trainer,
    values: dict[str, np.ndarray],
    feed: Feed,
    mesh: Mesh,
    epochs: int,
    seed: int,
    on_report: Callable[[monitor.Report], None],
) -> Tables:
    """Trains from the initial `values`, which it consumes, and returns the tables on the host."""
    own = NamedSharding(mesh, PartitionSpec(replicas.AXIS))
    trainer = jax.device_put(trainer, NamedSharding(mesh, PartitionSpec()))
    carry = _replicate(trainer, values, own)
    rounds = epochs * feed.chunks // mesh.size
    steps = rounds * int(np.prod(feed.shape)) // (trainer.tiling.size * trainer.tiling.count)
    measure_every = max(1, steps // 500, min(16, steps // 16))  # Short runs need enough rows too.
    chunks = (chunk for epoch in range(epochs) for chunk in feed.epoch(seed, epoch))

    shape = jax.ShapeDtypeStruct(
        (mesh.size * feed.shape[0], *feed.shape[1:]), np.int32, sharding=own
    )
    run_round = (
        round_on(mesh).lower(trainer, carry, shape, Position(*np.zeros(5, np.int32))).compile()
    )
    if memory := run_round.memory_analysis():
        devices.require(memory.temp_size_in_bytes, mesh.size, "The steps", "--batch_size")

    def losses() -> Iterator[np.ndarray]:
        """Runs the rounds, one ahead of the host, and yields what each one measured."""
        nonlocal carry
        pending: deque[jax.Array] = deque()
        for index in range(rounds):
            chunk = jax.device_put(np.concatenate(list(islice(chunks, mesh.size))), own)
            slabs = replicas.slabs_due(index + 1, last=index + 1 == rounds)
            every = measure_every if index else 2**30  # The first loss is that of the start.
            position = Position(*np.array([seed, index, rounds, slabs, every], np.int32))
            carry, loss = run_round(trainer, carry, chunk, position)
            pending.append(loss)
            if len(pending) > 1:
                yield np.asarray(pending.popleft()).sum(0)
        yield np.asarray(pending.popleft()).sum(0)

    monitor.watch(losses(), rounds, on_report)
    tables = jax.tree.map(lambda x: np.asarray(x.addressable_data(0)), carry.own)
    monitor.check_tables(table.values for table in tables.values())
    return tables


def _replicate(trainer: Trainer, values: dict[str, np.ndarray], own: NamedSharding) -> Carry:
    def place(array: Any) -> jax.Array:
        copies = [jax.device_put(array, each, may_alias=False) for each in own.mesh.devices.flat]
        shape = own.mesh.size * len(array), *array.shape[1:]
        return jax.make_array_from_single_device_arrays(shape, own, copies)

    carry = Carry({}, {})
    while values:
        name, table = values.popitem()
        state = jax.device_get(trainer.descent.optimizer.init(table.shape))
        for copy in carry if own.mesh.size > 1 else [carry.own]:
            copy[name] = jax.tree.map(place, Table(table, state))
    return carry
