"""Tries a user's loss, schedule and optimiser on made-up numbers, and names their mistakes."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec.errors import JaxvecError
from jaxvec.models.parts.calling import call_loss, refuse_reduced
from jaxvec.optimizers import LazyOptax, OptaxOnLeaves
from jaxvec.runs.config import Config
from jaxvec.training import compiling
from jaxvec.training.learner import Learner


class LossSizes(NamedTuple):
    """Of a loss's arguments."""

    contexts: int
    draws: int
    negatives: int = 5


def check(config: Config, learner: Learner, dense: dict[str, np.ndarray]) -> None:
    if (loss := config.user_loss) and config.prototype.data != "cooccurrence":
        _check_loss(loss, loss_sizes(config))
    if callable(config.optimizer.schedule):
        _check_schedule(config.optimizer.schedule)
    if isinstance(optimizer := learner.rule.optimizer, LazyOptax):
        _check_element_wise(optimizer.optax, learner.structure.tables)
    if config.is_users("dense_optimizer"):
        try:
            jax.eval_shape(functools.partial(tried_optax, learner.rule.dense_optimizer), dense)
        except TypeError as error:  # As from one that needs the loss's value, or a line search.
            raise JaxvecError(
                f"A --dense_optimizer gets only gradients and parameters: {error!s:.200}"
            ) from error


def loss_sizes(config: Config) -> LossSizes:
    """With as many negatives as the run has. Only a model with a halo flag scores whole windows."""
    noise = config.noise
    several = noise.shared_negatives and "halo" in config.applicable()
    return LossSizes(
        8 if several else 1, noise.shared_negatives or noise.negatives, noise.negatives
    )


def run_now(function: Callable, *arguments: Any) -> Any:
    """Compiles `function` as it is now, unless the same program was compiled before."""
    return compiling.run_once(compiling.lower(function, *arguments), *arguments)


def tried_loss(
    loss: Callable,
    on_counts: bool,
    negatives: int,
    positive: Array,
    negative: Array,
    other: Array,
    number: Array,
) -> Array:
    """The loss on made-up arguments. `other` are the weights or the counts."""
    if on_counts:
        arguments = {"scores": positive, "counts": other}
        return call_loss(loss, arguments, {"x_max": number, "alpha": number})
    arguments = {"positive": positive, "weights": other, "negative": negative}
    noise = {"positive_log_noise": -other, "negative_log_noise": number + negative}
    return call_loss(loss, arguments, {"negatives": negatives, **noise})


def _check_loss(loss: Callable, sizes: LossSizes) -> None:
    """Refuses a mean over the examples, and unweighted terms. Both would silently train badly."""
    generator = np.random.default_rng(0)
    positive, negative = (generator.normal(size=(2, 4, n)).astype("f4") for n in sizes[:2])
    weights = (np.indices(positive.shape).sum(0) % 2).astype("f4")

    def total(positive: Array, negative: Array, weights: Array) -> Array:
        losses = tried_loss(loss, False, sizes.negatives, positive, negative, weights, jnp.ones(()))
        refuse_reduced(losses, positive.shape[:-1])
        return losses.sum()

    slopes = np.asarray(run_now(jax.grad(total), positive, negative, weights))
    if (abs(slopes[weights == 0]) > 1e-6).any():
        raise JaxvecError(
            "The loss learns from scores whose weight is 0, and those are no contexts: they lie "
            "outside the window or the line. Multiply each term of `positive` by `weights`."
        )


_ELEMENT_WISE = (
    "An --optimizer sees only the rows of a batch, so it must update each entry by itself."
)
_SCHEDULE = (
    "A schedule maps the run's progress, 0 to 1, to a factor on learning_rate that peaks near 1, "
    "as optax.cosine_decay_schedule(1, 1) does."
)
_BEYOND = np.array([2, 5, 10, 50, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e9])


def _check_schedule(schedule: Callable) -> None:
    """Refuses one that was written for a count of steps or epochs."""
    values = schedule_values(schedule, np.append(np.linspace(0, 1, 101), _BEYOND))
    within, beyond = values[: -len(_BEYOND)], np.nan_to_num(values[-len(_BEYOND) :]).clip(0)
    if not (within > -1e-6).all() or not np.isfinite(within).all():
        raise JaxvecError(f"{_SCHEDULE} This one is negative or not finite on the way.")
    if (peak := within.max()) < 0.5:
        raise JaxvecError(f"{_SCHEDULE} This one peaks at {peak:.3g}.")
    # A schedule for steps has either hardly changed by 1, or it settles at some later point.
    begun, ends = np.ptp(within) > 0.1 * peak, beyond[3] == beyond[-1] and (values >= 0).all()
    later = abs(beyond - within[-1]).max() - 0.01
    if (not begun and later > 2 * np.ptp(within)) or (ends and later > np.ptp(within) / 2):
        raise JaxvecError(
            f"{_SCHEDULE} Much of this one's change comes after 1, so it seems to count steps "
            "or epochs. Give it 1 for the length of the run."
        )


def schedule_values(schedule: Callable, progress: np.ndarray) -> np.ndarray:
    try:
        values = run_now(jax.vmap(lambda each: jnp.float32(schedule(each))), np.float32(progress))
    except TypeError as error:  # As JAX raises for Python's `if` and `math` on its arrays.
        reason = str(error).strip().partition("\n")[0]
        raise JaxvecError(f"{_SCHEDULE} Write it with jax.numpy: {reason:.200}") from error
    if values.shape != progress.shape:
        raise JaxvecError(f"{_SCHEDULE} This one gives more than one number.")
    return np.asarray(values, np.float64)


def tried_optax(optimizer: OptaxOnLeaves, params: dict[str, Array]) -> tuple[Any, Any]:
    """The directions of a few steps, on gradients of very different sizes, and the last state."""
    state, directions = optimizer.init(params), []
    for turn, scale in enumerate([1e-3, 1.0, 1e9], 1):
        grads = {name: scale * jnp.sin(7 * turn * each) for name, each in params.items()}
        direction, state = optimizer.update(grads, state, params)
        directions.append(direction)
    return directions, state


def later_directions(optimizer: OptaxOnLeaves, params: dict[str, Array]) -> Any:
    """The total size of the first step's directions, if the state's counts were 1 to 10⁸."""
    state = optimizer.init(params)

    def at(count: Array) -> Array:
        counted = {
            n: count if x.dtype == count.dtype and not x.ndim else x for n, x in state.items()
        }
        directions, _ = optimizer.update(jax.tree.map(jnp.cos, params), counted, params)
        return jnp.stack([abs(each).sum() for each in directions.values()]).sum()

    return jax.lax.map(at, np.geomspace(1, 1e8, 200).astype(np.int32))


def made_up_rows(optimizer: OptaxOnLeaves, names: Any) -> dict[str, np.ndarray]:
    """Four short rows for each of these tables."""
    rows = np.random.RandomState(0).normal(size=(4, 3)).astype(np.float32)
    return {name: rows[:, 0] if len(dict(optimizer.shapes)[name]) == 1 else rows for name in names}


def _check_element_wise(optimizer: OptaxOnLeaves, tables: Any) -> None:
    """Each entry must get the same updates alone as it does among others."""
    whole = made_up_rows(optimizer, tables)

    def corner(rows: Any) -> Any:
        return rows[2:, 1:] if rows.ndim == 2 else rows[2:]

    def both(whole: dict[str, Array]) -> Any:
        (among, state), (alone, _) = (
            tried_optax(optimizer, x) for x in (whole, jax.tree.map(corner, whole))
        )
        return jax.tree.map(corner, among), alone, state

    try:
        among, alone, state = run_now(both, whole)
    except TypeError as error:  # As from one that needs the loss's value, or a line search.
        raise JaxvecError(
            f"{_ELEMENT_WISE} This one cannot be called so: {error!s:.200}"
        ) from error
    shapes = {(), *(each.shape for each in whole.values())}
    pairs = zip(jax.tree.leaves(among), jax.tree.leaves(alone), strict=True)
    if any(each.shape not in shapes for each in state.values()) or not all(
        np.allclose(a, b, rtol=1e-4, atol=1e-12, equal_nan=True) for a, b in pairs
    ):
        raise JaxvecError(
            f"{_ELEMENT_WISE} This one mixes entries, as norms, trust ratios, factored moments and "
            "noise do. --max_move caps each row's update, and --dense_optimizer may be any."
        )
