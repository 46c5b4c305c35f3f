"""What the trained models' recipes share: the sizes of steps and rounds, and the optimiser."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxvec import losses
from jaxvec.config import Config
from jaxvec.errors import JaxvecError
from jaxvec.recipes import hardware
from jaxvec.training import devices
from jaxvec.training.optimizers import OPTIMIZERS, SCHEDULES
from jaxvec.training.step import Descent

_LEAST_STEPS = 2000
_LEAST_ROUNDS = 256
_SHORTEST_ROUND = 4096


class Sizes(NamedTuple):
    """The usual numbers of tokens or cells, for a run that is long enough."""

    batch: int
    round: int


def with_sizes(
    config: Config, words: int, read: int, kept: float, cpu: Sizes, accelerator: Sizes
) -> Config:
    """Fills in the batch, the round and the devices. An epoch reads items, and keeps some."""
    options, usual = config.optimizer, cpu if devices.on_cpu() else accelerator
    tile, trained = options.tile_size or 1, options.epochs * kept
    small = _power_of_two(trained / _LEAST_STEPS)
    batch = options.batch_size or max(1, min(usual.batch, small) // tile) * tile
    if batch < tile:
        raise JaxvecError(f"--batch_size must be at least --tile_size={tile}, not {batch}.")
    # Long enough to hide their overhead, yet many, for the replicas and the metrics.
    share = min(usual.round, options.epochs * read / _LEAST_ROUNDS)
    config = config.fill(
        batch_size=batch, round_size=_power_of_two(max(_SHORTEST_ROUND, share, 16 * batch))
    )
    return hardware.choose(config, words, trained, cpu.round)


def _power_of_two(value: float) -> int:
    """Few distinct sizes let runs on the same vocabulary reuse their compiled round."""
    return 2 ** int(math.log2(max(1, value)))


def loss_of(config: Config) -> Callable:
    loss = config.model.loss
    return loss if callable(loss) else getattr(losses, loss)


def descent_of(config: Config) -> Descent:
    options = config.optimizer
    assert options.learning_rate
    rule, schedule = OPTIMIZERS[options.optimizer], _schedule(options.schedule)
    return Descent(options.learning_rate, options.max_move or math.inf, rule, schedule)


def _schedule(schedule: str | Callable) -> Callable:
    if not callable(schedule):
        return SCHEDULES[schedule]
    peak = max(float(schedule(progress)) for progress in np.linspace(0, 1, 21))
    if not peak >= 0.5:  # Most likely it was written for a count of steps and a whole rate.
        raise JaxvecError(
            f"A schedule maps the run's progress, 0 to 1, to a factor on learning_rate that peaks "
            f"near 1, as optax.cosine_decay_schedule(1, 1) does. This one peaks at {peak:.3g}."
        )
    return schedule
