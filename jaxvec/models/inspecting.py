"""Tries a user's loss and schedule on made-up numbers: for mistakes, and for what they compute."""

import dataclasses
import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec.config.user_losses import Bound
from jaxvec.errors import JaxvecError
from jaxvec.models.calling import TRACES, call_loss, refuse_reduced


class Sizes(NamedTuple):
    """Of a loss's arguments."""

    contexts: int
    draws: int
    negatives: int = 5


def _tried(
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


def _digest(loss: Callable | None, schedule: Callable | None, on_counts: bool, sizes: Sizes) -> str:
    """Of the program that the functions give now, with the present values of all that they read."""

    def traced(positive: Array, negative: Array, other: Array, number: Array) -> Any:
        def total(positive: Array, negative: Array) -> Array:
            assert loss
            return _tried(loss, on_counts, sizes.negatives, positive, negative, other, number).sum()

        learned = loss and jax.value_and_grad(total, (0, 1))(positive, negative)
        return learned, schedule and schedule(number)

    shapes = (2, 4, sizes.contexts), (2, 4, sizes.draws), (2, 4, sizes.contexts), ()
    with TRACES(object()):
        program = jax.jit(traced).trace(*(jax.ShapeDtypeStruct(each, "float32") for each in shapes))
        lowered = program.lower(lowering_platforms=("cpu",))
    digest = hashlib.sha256(lowered.as_text().encode())
    # Later versions of JAX leave arrays out of the text, and have no public way to get at them.
    for constant in getattr(lowered._lowering, "const_args", ()):
        is_key = jax.dtypes.issubdtype(constant.dtype, jax.dtypes.prng_key)
        digest.update(np.asarray(jax.random.key_data(constant) if is_key else constant).tobytes())
    return digest.hexdigest()


def fingerprint(
    loss: Callable | None, schedule: Callable | None, on_counts: bool, draws: int | None
) -> str:
    """What a run records. It changes when what the functions compute does, whatever their names."""
    if schedule:
        _values(schedule, np.zeros(1))
    for sizes in Sizes(8, 4096), Sizes(8, draws or 16):  # A loss may be written for its run's own.
        with suppress(Exception):
            return _digest(loss, schedule, on_counts, sizes)
    return _digest(loss, schedule, on_counts, Sizes(1, draws or 16))


def pinned_loss(loss: Bound, on_counts: bool, sizes: Sizes) -> Bound:
    """The loss as it is now. It shares a compiled step only with one that computes the same."""
    pinned = dataclasses.replace(loss, computation=_digest(loss, None, on_counts, sizes))
    if not on_counts:
        _refuse_mistakes(pinned, sizes)
    return pinned


@cache  # A sweep trains with one loss many times.
def _refuse_mistakes(loss: Bound, sizes: Sizes) -> None:
    """Two usual ones would train bad vectors without a sign: a mean, and unweighted terms."""
    generator = np.random.default_rng(0)
    positive, negative = (generator.normal(size=(2, 4, n)).astype("f4") for n in sizes[:2])
    weights = (np.indices(positive.shape).sum(0) % 2).astype("f4")

    def total(positive: Array, negative: Array, weights: Array) -> Array:
        losses = _tried(loss, False, sizes.negatives, positive, negative, weights, jnp.ones(()))
        refuse_reduced(losses, positive.shape[:-1])
        return losses.sum()

    slopes = np.asarray(jax.jit(jax.grad(total))(positive, negative, weights))
    if (abs(slopes[weights == 0]) > 1e-6).any():
        raise JaxvecError(
            "The loss learns from scores whose weight is 0, and those are no contexts: they lie "
            "outside the window or the line. Multiply each term of `positive` by `weights`."
        )


@dataclasses.dataclass(frozen=True)
class _Schedule:
    """Two of these are equal, and share a compiled step, if they compute the same."""

    function: Callable = dataclasses.field(compare=False)
    computation: str

    def __call__(self, progress: Array) -> Array:
        with TRACES(self.computation):
            return self.function(progress)


_SCHEDULE = (
    "A schedule maps the run's progress, 0 to 1, to a factor on learning_rate that peaks near 1, "
    "as optax.cosine_decay_schedule(1, 1) does."
)
_BEYOND = np.array([2, 5, 10, 50, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e9])


def pinned_schedule(schedule: Callable) -> Callable:
    """The schedule as it is now. Refuses one that was written for a count of steps or epochs."""
    values = _values(schedule, np.append(np.linspace(0, 1, 101), _BEYOND))
    within, beyond = values[: -len(_BEYOND)], np.nan_to_num(values[-len(_BEYOND) :]).clip(0)
    if not (within > -1e-6).all() or not np.isfinite(within).all():
        raise JaxvecError(f"{_SCHEDULE} This one is negative or not finite on the way.")
    if (peak := within.max()) < 0.5:
        raise JaxvecError(f"{_SCHEDULE} This one peaks at {peak:.3g}.")
    # Any formula goes on after 1. One for steps has hardly begun by then, or has a later end.
    begun, ends = np.ptp(within) > 0.1 * peak, beyond[3] == beyond[-1] and (values >= 0).all()
    later = abs(beyond - within[-1]).max() - 0.01
    if (not begun and later > 2 * np.ptp(within)) or (ends and later > np.ptp(within) / 2):
        raise JaxvecError(
            f"{_SCHEDULE} Much of this one's change comes after 1, so it seems to count steps "
            "or epochs. Give it 1 for the length of the run."
        )
    return _Schedule(schedule, _digest(None, schedule, False, Sizes(1, 1)))


def _values(schedule: Callable, progress: np.ndarray) -> np.ndarray:
    try:
        with TRACES(object()):
            values = jax.jit(jax.vmap(lambda each: jnp.float32(schedule(each))))(
                np.float32(progress)
            )
    except TypeError as error:  # As JAX raises for Python's `if` and `math` on its arrays.
        reason = str(error).strip().partition("\n")[0]
        raise JaxvecError(f"{_SCHEDULE} Write it with jax.numpy: {reason:.200}") from error
    if values.shape != progress.shape:
        raise JaxvecError(f"{_SCHEDULE} This one gives more than one number.")
    return np.asarray(values, np.float64)
