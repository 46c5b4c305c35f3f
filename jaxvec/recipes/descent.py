"""What the trained models' recipes share: the sizes of steps and rounds, and the optimiser."""

import math
from collections.abc import Callable
from typing import NamedTuple

from jaxvec import losses
from jaxvec.config import user_losses
from jaxvec.errors import JaxvecError
from jaxvec.models import inspecting
from jaxvec.optimizers import OPTIMIZERS, SCHEDULES
from jaxvec.runs import hardware
from jaxvec.runs.config import Config
from jaxvec.training import devices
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
    """A user's loss is first tried on a few scores, with as many negatives as the run will have."""
    loss, noise = user_losses.bound(config.model.loss, config.own), config.noise
    if not loss:
        return getattr(losses, str(config.model.loss))
    several = noise.shared_negatives and config.model.model == "skipgram" and not config.paired
    sizes = inspecting.Sizes(
        8 if several else 1, noise.shared_negatives or noise.negatives, noise.negatives
    )
    return inspecting.pinned_loss(loss, config.model.model == "glove", sizes)


def descent_of(config: Config) -> Descent:
    options, given = config.optimizer, config.optimizer.schedule
    assert options.learning_rate
    schedule = inspecting.pinned_schedule(given) if callable(given) else SCHEDULES[given]
    rule = OPTIMIZERS[options.optimizer]
    return Descent(options.learning_rate, options.max_move or math.inf, rule, schedule)
