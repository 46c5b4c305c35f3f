"""What the trained models share: the optimiser, the devices and the call to the loop."""

import math
from collections.abc import Callable

import jax
import numpy as np

from jaxvec import losses, progress
from jaxvec.config import Config
from jaxvec.errors import JaxvecError
from jaxvec.recipes import Job
from jaxvec.training import devices, loop, monitor
from jaxvec.training.optimizers import OPTIMIZERS, SCHEDULES
from jaxvec.training.rounds import Trainer
from jaxvec.training.step import Descent, Tables

MAX_REPLICAS = 4  # The most whose quality has been measured; see docs/benchmarks.md.

_LEAST_STEPS = 2000
_LEAST_ROUNDS = 256
_LEAST_ITEMS_A_REPLICA = 1_500_000


def batch_size(config: Config, usual: int, tile: int, trained: float) -> int:
    """The size asked for, or else the usual one, but smaller for a run of few `trained` items."""
    small = 2 ** int(math.log2(max(1, trained / _LEAST_STEPS)))
    batch = config.optimizer.batch_size or max(1, min(usual, small) // tile) * tile
    if batch < tile:
        raise JaxvecError(f"--batch_size must be at least --tile_size={tile}, not {batch}.")
    return batch


def round_size(config: Config, items: int, least: int, most: int) -> int:
    """Rounds long enough to hide their overhead, yet many, for the replicas and the metrics."""
    count, batch = config.runtime.devices or 1, config.optimizer.batch_size or 1
    share = config.optimizer.epochs * items / (count * _LEAST_ROUNDS)
    # A power of two, so that runs on the same vocabulary can reuse their compiled round.
    return 2 ** int(math.log2(max(least, min(most, share), 16 * batch)))


def device_count(config: Config, words: int, trained: float) -> int:
    """The count asked for, or as many as help. Refuses tables that they cannot hold."""
    asked, dim = config.runtime.devices or 1, config.model.dim
    if asked > MAX_REPLICAS:
        raise JaxvecError(
            f"--devices must be at most {MAX_REPLICAS}, not {asked}: more replicas have not been "
            "shown to give equally good vectors."
        )
    if not devices.on_cpu() and asked > devices.available():
        raise JaxvecError(f"--devices={asked}, but JAX sees only {devices.available()}.")
    state = jax.eval_shape(lambda: OPTIMIZERS[config.optimizer.optimizer].init((1, dim)))
    tables = 2 * words * 4 * (dim + sum(leaf.size for leaf in state.values()))

    def needed(count: int) -> float:
        """A replica also holds the state last agreed on, and one table passes through the host."""
        return tables * (1.5 if count == 1 else 2.5)

    helpful = min(MAX_REPLICAS, devices.available(), int(trained // _LEAST_ITEMS_A_REPLICA))
    roomy = (n for n in range(1, helpful + 1) if needed(n) < 0.75 * devices.free_bytes(n))
    count = config.runtime.devices or max(roomy, default=1)
    what = f"{words:,} words of dimension {dim:,}"
    devices.require(needed(count), count, what, "--dim, --max_vocab or --devices")
    return count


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


def run(config: Config, trainer: Trainer, feed: loop.Feed, tokens: int, job: Job) -> Tables:
    """Progress is in words of the corpus before subsampling, as the C tools count them."""
    options = config.optimizer
    mesh = devices.mesh(config.runtime.devices or 1)
    values = trainer.model.initial_tables(config.model.dim, options.seed)
    with progress.bar(options.epochs * tokens, config.runtime.progress) as show:

        def on_report(report: monitor.Report) -> None:
            words = round(report.progress * options.epochs * tokens)
            metrics = {
                "epoch": report.progress * options.epochs,
                "words": words,
                "seconds": report.seconds,
                "words_per_second": words / report.seconds,
                "loss": report.loss,
            }
            job.log(metrics)
            show(metrics)

        return loop.train(trainer, values, feed, mesh, options.epochs, options.seed, on_report)
