"""The one training loop of the probes: AdamW at a falling rate, stopped by --dev."""

import functools
import math
from collections.abc import Callable
from itertools import chain, count, islice
from typing import Any

import jax
import numpy as np
import optax
from flax import linen as nn

from jaxvec.data.randomness import fold_in
from jaxvec.downstream.probes.tasks import Task
from jaxvec.errors import DivergedError

_EPOCHS = {"ner": 12, "pos": 4, "parse": 4, "classify": 10}
_FEWEST_STEPS = 600
_CHECKS = 10
_WARM_UP = 0.03


def _adam(rate: Any = 0.0, decay: Any = 0.0) -> optax.GradientTransformation:
    return optax.chain(optax.clip_by_global_norm(1), optax.adamw(rate, b2=0.99, weight_decay=decay))


@functools.partial(jax.jit, static_argnums=0)
def _start(network: nn.Module, batch: Any, seed: Any) -> tuple:
    weights = network.init(jax.random.key(seed, impl="rbg"), batch, fold_in(seed, 0))
    return weights, _adam().init(weights)


@functools.partial(jax.jit, static_argnums=0, donate_argnums=1)
def _step(
    network: nn.Module, state: tuple, batch: Any, seed: Any, step: Any, rates: tuple
) -> tuple:
    weights, moments = state
    gradients = jax.grad(network.apply)(weights, batch, fold_in(seed, step))
    updates, moments = _adam(*rates).update(gradients, moments, weights)
    return optax.apply_updates(weights, updates), moments


def fit(
    task: Task,
    inputs: Any,
    targets: Any,
    seed: int,
    merit: Callable[[Any], tuple[float, float]],
    on_step: Callable[[float], None],
) -> Any:
    """The latest weights whose `merit`, a score and its standard error, is within that of the best.

    On a small development set, the very best score is often an early checkpoint's luck. `on_step`
    takes the share of the work that is done.
    """
    options, network, generator = task.options, task.network, np.random.default_rng(seed)
    epoch = sum(1 for _ in task.batches(inputs, targets, generator))
    steps = (options.epochs or 0) * epoch or max(_FEWEST_STEPS, _EPOCHS[options.task] * epoch)
    batches = chain.from_iterable(task.batches(inputs, targets, generator) for _ in count())
    state, best, chosen = _start(network, next(batches), seed), -math.inf, None
    for step, batch in enumerate(islice(batches, steps), 1):
        rate = options.learning_rate * min(step / (_WARM_UP * steps), 1 - (step - 1) / steps)
        # The wait keeps batches from piling up before the device.
        state = jax.block_until_ready(state)
        state = _step(network, state, batch, seed, step, (rate, options.weight_decay))
        on_step(step / steps)
        if step * _CHECKS // steps > (step - 1) * _CHECKS // steps:
            weights = jax.tree.map(np.array, state[0])
            if not all(np.isfinite(each).all() for each in jax.tree.leaves(weights)):
                raise DivergedError("The probe diverged. Lower --learning_rate.")
            score, error = merit(weights)
            best = max(best, score)
            chosen = weights if score >= best - error else chosen
    return chosen
