"""The training loop: feeds rounds to the devices, and watches the loss."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxvec.errors import DivergedError
from jaxvec.pipeline.blocks import Chunking
from jaxvec.training import devices, replicas
from jaxvec.training.rounds import Carry, Position, Trainer, round_on
from jaxvec.training.step import Table, Tables

_REPORTS = 100  # in a run, if it has that many rounds
_REPORT_ROUNDS = 16  # at most, between two reports
_LOSS_GROWTH = 5  # A loss this many times the first one has diverged.
_LARGEST_ENTRY = 1e3  # Trained vectors stay below about 10.


class Report(NamedTuple):
    """`loss` is the mean for one example since the last report; None if there was none.

    `seconds` leaves out compiling.
    """

    progress: float
    seconds: float
    loss: float | None


def require_room(trainer: Trainer, dim: int, count: int) -> None:
    """Refuses tables that `count` devices cannot hold, before any is made."""
    shapes = trainer.model.shapes(dim).values()
    states = [jax.eval_shape(partial(trainer.descent.optimizer.init, shape)) for shape in shapes]
    entries = sum(map(math.prod, [*shapes, *(leaf.shape for leaf in jax.tree.leaves(states))]))
    copies = 1.5 if count == 1 else 2.5  # Own and common, and the initial values beside them.
    what = f"{max(shapes)[0]:,} words of dimension {dim:,}"
    devices.require(4 * entries * copies, count, what, "--dim, --max_vocab or --devices")


def train(
    trainer: Trainer,
    values: dict[str, np.ndarray],
    chunking: Chunking,
    mesh: Mesh,
    epochs: int,
    seed: int,
    on_report: Callable[[Report], None],
) -> Tables:
    """Trains from the initial `values`, which it consumes, and returns the tables on the host."""
    own = NamedSharding(mesh, PartitionSpec(replicas.AXIS))
    trainer = jax.device_put(trainer, NamedSharding(mesh, PartitionSpec()))
    carry = _replicate(trainer, values, own)
    rounds = epochs * chunking.chunks // mesh.size
    chunks = (chunk for epoch in range(epochs) for chunk in chunking.epoch(seed, epoch))

    shape = jax.ShapeDtypeStruct((mesh.size * chunking.capacity,), np.int32, sharding=own)
    run_round = round_on(mesh).lower(trainer, carry, shape, Position(*np.zeros(4, np.int32))).compile()
    if memory := run_round.memory_analysis():
        devices.require(memory.temp_size_in_bytes, mesh.size, "The steps", "--batch_size")

    def losses() -> Iterator[np.ndarray]:
        """Runs the rounds, one ahead of the host, and yields each one's [loss, weight]."""
        nonlocal carry
        pending: deque[jax.Array] = deque()
        for index in range(rounds):
            chunk = jax.device_put(np.concatenate(list(islice(chunks, mesh.size))), own)
            slabs = replicas.slabs_due(index + 1, last=index + 1 == rounds)
            position = Position(*np.array([seed, index, rounds, slabs], np.int32))
            carry, loss = run_round(trainer, carry, chunk, position)
            pending.append(loss)
            if len(pending) > 1:
                yield np.asarray(pending.popleft()).sum(0)
        yield np.asarray(pending.popleft()).sum(0)

    _watch(losses(), rounds, on_report)
    tables = jax.tree.map(lambda x: np.asarray(x.addressable_data(0)), carry.own)
    for table in tables.values():
        if not -_LARGEST_ENTRY < table.values.min() <= table.values.max() < _LARGEST_ENTRY:
            raise _diverged("the vectors grew without bound")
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


def _watch(losses: Iterator[np.ndarray], rounds: int, on_report: Callable[[Report], None]) -> None:
    every = max(1, min(rounds // _REPORTS, _REPORT_ROUNDS))
    began, first, sums = time.perf_counter(), None, np.zeros(2)
    for index, pair in enumerate(losses):
        sums += pair
        if not math.isfinite(sums[0]):
            raise _diverged(f"the loss is {sums[0]}")
        if index % every == 0 or index + 1 == rounds:
            loss = float(sums[0] / sums[1]) if sums[1] else None
            first = loss if first is None else first
            on_report(Report((index + 1) / rounds, time.perf_counter() - began, loss))
            if loss and first and loss > _LOSS_GROWTH * max(abs(first), 1):
                raise _diverged(f"the loss rose from {first:.3g} to {loss:.3g}")
            sums = np.zeros(2)


def _diverged(reason: str) -> DivergedError:
    return DivergedError(
        f"Training diverged: {reason}. No vectors were saved. Lower --learning_rate."
    )
