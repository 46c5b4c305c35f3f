"""Calls a loss, which may be a user's, with the keywords that it asks for."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxvec.errors import JaxvecError
from jaxvec.models.cheaper import cheaply
from jaxvec.user_losses import Bound


def call_loss(
    loss: Callable[..., Array], arguments: Mapping[str, Array], offered: Mapping[str, Any]
) -> Array:
    own = loss.keywords if isinstance(loss, Bound) else {}
    signature = inspect.signature(loss.function if isinstance(loss, Bound) else loss)
    keywords = {n: offered[n] for n in signature.parameters if n in offered and n not in own}
    try:
        signature.bind(*arguments.values(), **own, **keywords)
    except TypeError as error:
        raise JaxvecError(
            f"The loss cannot be called: {error}. It must take ({', '.join(arguments)}), "
            f"may ask for {', '.join(offered)}, and needs defaults for all else."
        ) from error
    call = partial(loss, *arguments.values(), **keywords)
    return cheaply(call) if isinstance(loss, Bound) else call()


def _tried(
    loss: Callable, on_counts: bool, positive: Array, negative: Array, other: Array, number: Array
) -> Array:
    """The loss on made-up arguments. `other` are the weights or the counts."""
    if on_counts:
        arguments = {"scores": positive, "counts": other}
        return call_loss(loss, arguments, {"x_max": number, "alpha": number})
    arguments = {"positive": positive, "weights": other, "negative": negative}
    noise = {"positive_log_noise": -other, "negative_log_noise": number + negative}
    return call_loss(loss, arguments, {"negatives": 5, **noise})


@cache  # A sweep trains with one loss many times.
def refuse_mistakes(loss: Callable, contexts: int, draws: int) -> None:
    """Two usual ones would train bad vectors without a sign: a mean, and unweighted terms."""
    generator = np.random.default_rng(0)
    positive, negative = (generator.normal(size=(2, 4, n)).astype("f4") for n in (contexts, draws))
    weights = (np.indices(positive.shape).sum(0) % 2).astype("f4")

    def total(positive: Array, negative: Array, weights: Array) -> Array:
        losses = _tried(loss, False, positive, negative, weights, jax.numpy.ones(()))
        if np.ndim(losses) < 2:
            raise JaxvecError(
                "The loss must give a value for each example, and the step sums those. Sum or "
                "average only over the last axis, as in .sum(-1)."
            )
        return losses.sum()

    slopes = np.asarray(jax.jit(jax.grad(total))(positive, negative, weights))
    if (abs(slopes[weights == 0]) > 1e-6).any():
        raise JaxvecError(
            "The loss learns from scores whose weight is 0, and those are no contexts: they lie "
            "outside the window or the line. Multiply each term of `positive` by `weights`."
        )


def fingerprint(
    loss: Callable | None, schedule: Callable | None, on_counts: bool, draws: int | None
) -> str:
    """Changes when what a user's functions compute does, whatever they are called."""

    def traced(positive: Array, negative: Array, other: Array, number: Array) -> Any:
        def total(positive: Array, negative: Array) -> Array:
            assert loss
            return _tried(loss, on_counts, positive, negative, other, number).sum()

        learned = loss and jax.value_and_grad(total, (0, 1))(positive, negative)
        return learned, schedule and schedule(number)

    def digest(contexts: int, draws: int) -> str:
        shapes = (2, 4, contexts), (2, 4, draws), (2, 4, contexts), ()
        program = jax.jit(traced).trace(*(jax.ShapeDtypeStruct(each, "float32") for each in shapes))
        text = program.lower(lowering_platforms=("cpu",)).as_text()
        return hashlib.sha256(text.encode()).hexdigest()

    for sizes in (8, 4096), (8, draws or 16):  # A loss may be written for its run's own sizes.
        with suppress(Exception):
            return digest(*sizes)
    return digest(1, draws or 16)
