"""The training loop: feeds rounds to the devices, and yields the state for saves and scores."""

import functools
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator
from enum import IntEnum
from itertools import chain
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxvec._io import threads
from jaxvec.data.blocks import Chunking
from jaxvec.training import compiling, devices, monitor, placement, replicas
from jaxvec.training.learner import Learner
from jaxvec.training.rounds import Carry, Layout, Position, round_on
from jaxvec.training.step import Metrics, State

_READERS = 3


class LoopAction(IntEnum):
    CONTINUE = 0
    SAVE = 1
    STOP = 2


class Loop(NamedTuple):
    """The settings of the loop around the step."""

    chunking: Chunking
    layout: Layout
    epochs: int
    seed: int
    compiler_options: dict[str, Any]
    steady: bool  # Whether the first batch's loss is typical of the start.
    user_code_key: Hashable  # Runs with an equal one have the same round. None if all is built in.

    @property
    def rounds(self) -> int:
        return self.epochs * self.chunking.chunks


class Checkpoint(NamedTuple):
    """All that a run needs to go on, on any devices."""

    state: State  # Whole, and on the host.
    round: int = 0  # The next one.
    history: monitor.History = monitor.History()


def train(
    learner: Learner,
    loop: Loop,
    start: Checkpoint,
    on_report: Callable[[monitor.Report], None],
    action: Callable[[], LoopAction],
    pauses: Collection[int],
) -> Iterator[tuple[Checkpoint, LoopAction, bool]]:
    """Trains on from `start`, whose tables it consumes.

    Yields a checkpoint, the strongest `action` that any process asks for, and whether a pause was
    due. It does so at the end, after the rounds in `pauses`, and when an action is asked for. A
    pause waits until the replicas have merged every row, so it never changes the result.
    """
    layout, rounds = loop.layout, loop.rounds
    rows = max(len(table.values) for table in start.state.tables.values())
    carry = placement.place(layout, start.state)
    chunks = _chunks(loop, start.round)
    run_round = _compiled(learner, loop, carry, chunk := next(chunks))  # The readers go on.
    divergence = monitor.DivergenceMonitor(rounds, loop.steady, start.history, on_report)
    tiling, copies = learner.batcher.tiling, layout.mesh.size if layout.merges else 1
    steps = loop.epochs * loop.chunking.data.size // (tiling.size * tiling.count * copies)  # About.
    measure_every = max(1, steps // 500, min(16, steps // 16))  # Short runs need enough rows too.

    pending: deque[tuple[int, jax.Array]] = deque()
    asked, paused = LoopAction.CONTINUE, False
    for index, shares in enumerate(chain([chunk], chunks), start.round):
        last = index + 1 == rounds
        slabs = replicas.slabs_due(index + 1, last, learner.rule.optimizer)
        every = measure_every if index else 2**30  # The first loss is that of the start.
        position = Position(loop.seed, index, rounds, slabs, every, action())
        carry, result = run_round(carry, shares, position)
        pending.append((index, result))

        paused |= last or index + 1 in pauses
        agreed = not layout.merges or slabs * replicas.SLAB >= rows
        pausing = agreed and (paused or asked)
        while len(pending) > (0 if pausing else 1):  # The devices stay a round ahead of the host.
            done, result = pending.popleft()
            *metrics, actions = np.asarray(result.addressable_data(0), np.float64).T
            divergence.add(done, Metrics(*np.sum(metrics, 1)))
            asked = max(asked, LoopAction(int(actions.max())))
        if pausing:
            state = placement.fetch(layout, learner.structure, carry.state, last)
            monitor.check_state(state)
            yield Checkpoint(state, index + 1, divergence.history), asked, paused
            asked, paused = LoopAction.CONTINUE, False
            del state


def _chunks(loop: Loop, first: int) -> Iterator[jax.Array]:
    """The chunks from round `first` on. A process reads only the shares of its own devices."""
    chunking, mesh = loop.chunking, loop.layout.mesh

    def jobs() -> Iterator[Callable[[int], np.ndarray]]:
        for epoch in range(first // chunking.chunks, loop.epochs):
            read = chunking.reader(loop.seed, epoch, mesh.size)
            for index in range(max(0, first - epoch * chunking.chunks), chunking.chunks):
                yield functools.partial(read, index)

    spread = functools.partial(placement.spread, mesh)
    # One thread cannot keep up with an accelerator. On a CPU, more would only take its cores.
    return map(spread, jobs()) if loop.layout.on_cpu else threads.mapped(spread, jobs(), _READERS)


def _compiled(
    learner: Learner, loop: Loop, carry: Carry, example: jax.Array
) -> Callable[[Carry, jax.Array, Position], tuple]:
    mesh = loop.layout.mesh
    leaves, tree = jax.tree.flatten(placement.everywhere(mesh, learner))

    def placed(position: Position) -> jax.Array:
        return placement.spread(mesh, lambda _: np.array(position, np.int32))

    arguments = leaves, carry, example, placed(Position(0, 0, 0, 0, 0, 0))
    if loop.user_code_key:
        held = compiling.slot(loop.user_code_key, loop.layout, str(loop.compiler_options))
        if not held:
            with compiling.fresh_traces():
                lowered = round_on.__wrapped__(loop.layout, tree).lower(*arguments)
            held.append(compiling.compiled(lowered, loop.compiler_options, mesh))
        run_round = held[0]
    else:
        run_round = round_on(loop.layout, tree).lower(*arguments).compile(loop.compiler_options)
    if memory := run_round.memory_analysis():
        devices.require(
            memory.temp_size_in_bytes,
            len(mesh.local_devices),
            "The steps",
            "--batch_size or --round_size",
        )
    return lambda carry, chunk, position: run_round(leaves, carry, chunk, placed(position))
