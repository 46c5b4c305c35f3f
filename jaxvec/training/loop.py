"""The training loop: feeds rounds to the devices, and pauses for whoever wants the tables."""

import functools
from collections import deque
from collections.abc import Callable, Collection, Iterator
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

import jax
import numpy as np

from jaxvec._io import threads
from jaxvec.data.blocks import Chunking
from jaxvec.training import devices, monitor, placement, replicas
from jaxvec.training.rounds import Carry, Layout, Position, Trainer, round_on
from jaxvec.training.step import Measured, Tables

_READERS = 3


class Wish(IntEnum):
    NONE = 0
    SAVE = 1
    STOP = 2


class Plan(NamedTuple):
    trainer: Trainer
    feed: Chunking
    layout: Layout
    epochs: int
    seed: int
    deterministic: bool
    steady: bool  # See monitor.Watch.
    small_steps: bool = (
        False  # Whether its loops, other than matrix products, are work for one core.
    )

    @property
    def rounds(self) -> int:
        return self.epochs * self.feed.chunks


class State(NamedTuple):
    """All that a run needs to go on, on any devices."""

    tables: Tables  # Whole, and on the host.
    round: int = 0  # The next one.
    history: monitor.History = monitor.History()


def train(
    plan: Plan,
    state: State,
    on_report: Callable[[monitor.Report], None],
    wish: Callable[[], Wish],
    pauses: Collection[int],
) -> Iterator[tuple[State, Wish, bool]]:
    """Trains on from `state`, whose tables it consumes.

    Yields the state, the strongest `wish` of any process, and whether a pause was due. That is at
    the end, after the rounds in `pauses`, and when there is a wish.
    A pause waits until the replicas have merged every row, so it never changes the result.
    """
    layout, rounds = plan.layout, plan.rounds
    rows = max(len(table.values) for table in state.tables.values())
    carry = placement.place(layout, state.tables)
    chunks = _chunks(plan, state.round)
    run_round = _compiled(plan, carry, chunk := next(chunks))  # The readers go on meanwhile.
    watch = monitor.Watch(rounds, plan.steady, state.history, on_report)
    tiling, copies = plan.trainer.tiling, layout.mesh.size if layout.merges else 1
    steps = plan.epochs * plan.feed.data.size // (tiling.size * tiling.count * copies)  # Roughly.
    measure_every = max(1, steps // 500, min(16, steps // 16))  # Short runs need enough rows too.

    pending: deque[tuple[int, jax.Array]] = deque()
    wished, paused = Wish.NONE, False
    for index, shares in enumerate(chain([chunk], chunks), state.round):
        last = index + 1 == rounds
        slabs = replicas.slabs_due(index + 1, last, plan.trainer.descent.optimizer)
        every = measure_every if index else 2**30  # The first loss is that of the start.
        position = Position(plan.seed, index, rounds, slabs, every, wish())
        carry, result = run_round(carry, shares, position)
        pending.append((index, result))

        paused |= last or index + 1 in pauses
        agreed = not layout.merges or slabs * replicas.SLAB >= rows
        pausing = agreed and (paused or wished)
        while len(pending) > (0 if pausing else 1):  # The devices stay a round ahead of the host.
            done, result = pending.popleft()
            *measured, wishes = np.asarray(result.addressable_data(0), np.float64).T
            watch.add(done, Measured(*np.sum(measured, 1)))
            wished = max(wished, Wish(int(wishes.max())))
        if pausing:
            tables = placement.fetch(layout, carry.own, last)
            monitor.check_tables(table.values for table in tables.values())
            yield State(tables, index + 1, watch.history), wished, paused
            wished, paused, tables = Wish.NONE, False, {}


def _chunks(plan: Plan, first: int) -> Iterator[jax.Array]:
    """The chunks from round `first` on. A process reads only the shares of its own devices."""
    feed, mesh = plan.feed, plan.layout.mesh

    def jobs() -> Iterator[Callable[[int], np.ndarray]]:
        for epoch in range(first // feed.chunks, plan.epochs):
            read = feed.reader(plan.seed, epoch, mesh.size)
            for index in range(max(0, first - epoch * feed.chunks), feed.chunks):
                yield functools.partial(read, index)

    spread = functools.partial(placement.spread, mesh)
    # One thread cannot keep up with an accelerator. On a CPU, more would only take its cores.
    return map(spread, jobs()) if plan.layout.on_cpu else threads.mapped(spread, jobs(), _READERS)


def _compiled(
    plan: Plan, carry: Carry, example: jax.Array
) -> Callable[[Carry, jax.Array, Position], tuple]:
    mesh = plan.layout.mesh
    trainer = placement.everywhere(mesh, plan.trainer)

    def placed(position: Position) -> jax.Array:
        return placement.spread(mesh, lambda _: np.array(position, np.int32))

    lowered = round_on(plan.layout).lower(
        trainer, carry, example, placed(Position(0, 0, 0, 0, 0, 0))
    )
    run_round = lowered.compile(
        devices.compiler_options(mesh, plan.deterministic, plan.small_steps)
    )
    if memory := run_round.memory_analysis():
        devices.require(
            memory.temp_size_in_bytes,
            len(mesh.local_devices),
            "The steps",
            "--batch_size or --round_size",
        )
    return lambda carry, chunk, position: run_round(trainer, carry, chunk, placed(position))
