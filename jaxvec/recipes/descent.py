"""What the trained models' recipes share: the sizes of steps and rounds, and the optimiser."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jaxvec import losses, user_losses
from jaxvec.config import Config
from jaxvec.errors import JaxvecError
from jaxvec.models.calling import refuse_mistakes
from jaxvec.recipes import hardware
from jaxvec.training import devices
from jaxvec.training.optimizers import OPTIMIZERS, SCHEDULES
from jaxvec.training.step import Descent

_LEAST_STEPS = 1500
_LARGE_RUN = 50e6  # Items, from which half as many steps will do.
_LEAST_ROUNDS = 256  # For replicas, which merge after each.
_SHORTEST_ROUND = 4096
_LEAST_TILES = 128  # In a batch of the larger tiles.


class Sizes(NamedTuple):
    """The usual numbers of tokens or cells, for a run that is long enough."""

    tile: int
    batch: int
    round: int


def with_sizes(
    config: Config, words: int, read: int, kept: float, replicas: Sizes, exact: Sizes
) -> Config:
    """Fills in the devices, their mode, and that mode's sizes. An epoch reads items and keeps some.

    The sizes never depend on the device count, and so neither does the exact mode's result.
    """
    options = config.optimizer
    trained = options.epochs * kept

    def sized(usual: Sizes, length: float) -> Sizes:
        steps = _LEAST_STEPS if trained < _LARGE_RUN else _LEAST_STEPS / 2
        batch = options.batch_size or min(usual.batch, _power_of_two(trained / steps))
        tile = usual.tile if batch >= _LEAST_TILES * usual.tile else replicas.tile
        tile = options.tile_size or min(tile, options.batch_size or tile)
        batch = options.batch_size or max(1, batch // tile) * tile
        if batch < tile:
            raise JaxvecError(f"--batch_size must be at least --tile_size={tile}, not {batch}.")
        length = max(_SHORTEST_ROUND, min(usual.round, length), 16 * batch)
        return Sizes(tile, batch, options.round_size or _power_of_two(length))

    sizes = sized(replicas, options.epochs * read / _LEAST_ROUNDS)
    steps = sizes.round // sizes.batch if sizes.round <= replicas.round else 0
    config = hardware.choose(config, words, trained, steps)
    if config.runtime.parallel == "exact":
        # An accelerator idles between rounds. CPU devices each hold a round, in one memory.
        sizes = sized(exact._replace(round=exact.round * (1 if devices.on_cpu() else 4)), read)
    return config.fill(tile_size=sizes.tile, batch_size=sizes.batch, round_size=sizes.round)


def _power_of_two(value: float) -> int:
    return 2 ** int(math.log2(max(1, value)))


def loss_of(config: Config) -> Callable:
    loss = config.model.loss
    return user_losses.bound(loss, config.own) or getattr(losses, str(loss))


def check_loss(config: Config) -> None:
    """Tries a user's loss on a few scores, with as many negatives as the run will have."""
    loss, shared = user_losses.bound(config.model.loss, config.own), config.noise.shared_negatives
    if loss and config.model.model != "glove":
        several = shared and config.model.model == "skipgram" and not config.paired
        refuse_mistakes(loss, 8 if several else 1, shared or config.noise.negatives)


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
