"""Calls a loss, which may be a user's, with the keywords that it asks for."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import jax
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


def fingerprint(
    loss: Callable | None, schedule: Callable | None, on_counts: bool, draws: int | None
) -> str:
    """Changes when what a user's functions compute does, whatever they are called."""

    def traced(positive: Array, negative: Array, other: Array, number: Array) -> Any:
        def total(positive: Array, negative: Array) -> Array:
            assert loss
            if on_counts:
                arguments = {"scores": positive, "counts": other}
                return call_loss(loss, arguments, {"x_max": number, "alpha": number}).sum()
            arguments = {"positive": positive, "weights": other, "negative": negative}
            noise = {"positive_log_noise": -other, "negative_log_noise": number + negative}
            return call_loss(loss, arguments, {"negatives": 5, **noise}).sum()

        learned = loss and jax.value_and_grad(total, (0, 1))(positive, negative)
        return learned, schedule and schedule(number)

    def digest(draws: int) -> str:
        shapes = (2, 4, 8), (2, 4, draws), (2, 4, 8), ()
        program = jax.jit(traced).trace(*(jax.ShapeDtypeStruct(each, "float32") for each in shapes))
        text = program.lower(lowering_platforms=("cpu",)).as_text()
        return hashlib.sha256(text.encode()).hexdigest()

    with suppress(Exception):  # A loss may be written for its run's own number of `draws`.
        return digest(4096)
    return digest(draws or 16)
