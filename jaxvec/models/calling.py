"""Calls a loss, which may be a user's, with the keywords that it asks for."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxvec.config.user_losses import Bound
from jaxvec.errors import JaxvecError
from jaxvec.models.cheaper import cheaply

# JAX keeps the traces of functions that it has seen, with the globals that they read at the time.
# It keeps them apart for each value of this context.
TRACES = jax.make_user_context()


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
    if not isinstance(loss, Bound):
        return call()
    with TRACES(loss.computation or TRACES.value):
        return cheaply(call)


def learning_only(scores: Array, present: Array) -> Array:
    """The same scores, with no gradient where they are not `present`, even if that is NaN."""
    return jnp.where(present, scores, jax.lax.stop_gradient(scores))


def refuse_reduced(losses: Array, examples: tuple[int, ...]) -> None:
    """Refuses the result of a loss unless its first axes have the shape of the `examples`."""
    if jnp.shape(losses)[: len(examples)] != examples:
        raise JaxvecError(
            "The loss must give a value for each example, and the step sums those. Sum or "
            "average only over the last axis, as in .sum(-1)."
        )


def summed_sampled_loss(
    loss: Callable[..., Array],
    positive: Array,
    weights: Array,
    negative: Array,
    offered: Mapping[str, Any],
) -> Array:
    """The total over the examples that have a context. The others are padding, and teach nothing.

    `positive` and `weights` are [..., C], and `negative` is [..., K].
    """
    if not isinstance(loss, Bound):  # Ours weighs every term, and so needs no mask.
        arguments = {"positive": positive, "weights": weights, "negative": negative}
        return call_loss(loss, arguments, offered).sum()
    present = weights.max(-1) > 0
    arguments = {
        "positive": learning_only(positive, weights > 0),
        "weights": weights,
        "negative": learning_only(negative, present[..., None]),
    }
    losses = call_loss(loss, arguments, offered)
    refuse_reduced(losses, present.shape)
    present = jnp.expand_dims(present, range(present.ndim, losses.ndim))
    return jnp.where(present, losses, 0).sum()
