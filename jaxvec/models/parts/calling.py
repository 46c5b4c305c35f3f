"""Calls a loss, which may be a user's, with the keywords that it asks for."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxvec.config.user_losses import Bound
from jaxvec.errors import JaxvecError


def parameters_of(loss: Callable) -> Mapping[str, inspect.Parameter]:
    return _signature(loss).parameters


def _signature(loss: Callable) -> inspect.Signature:
    return inspect.signature(loss.function if isinstance(loss, Bound) else loss)


def call_loss(
    loss: Callable[..., Array], arguments: Mapping[str, Array], offered: Mapping[str, Any]
) -> Array:
    own = loss.keywords if isinstance(loss, Bound) else {}
    keywords = {n: offered[n] for n in parameters_of(loss) if n in offered and n not in own}
    try:
        _signature(loss).bind(*arguments.values(), **own, **keywords)
    except TypeError as error:
        raise JaxvecError(
            f"The loss cannot be called: {error}. It must take ({', '.join(arguments)}), "
            f"may ask for {', '.join(offered)}, and needs defaults for all else."
        ) from error
    return loss(*arguments.values(), **keywords)


def learning_only(scores: Array, present: Array) -> Array:
    """The same scores, with no gradient where they are not `present`, even if that is NaN."""
    return jnp.where(present, scores, jax.lax.stop_gradient(scores))


def refuse_reduced(values: Array, examples: tuple[int, ...]) -> None:
    """Refuses the result of a loss unless its first axes have the shape of the `examples`."""
    if jnp.shape(values)[: len(examples)] != examples:
        raise JaxvecError(
            "The loss must give a value for each example, and the step sums those. Sum or "
            "average only over the last axis, as in .sum(-1)."
        )


def sampled_loss(
    loss: Callable[..., Array],
    positive: Array,
    weights: Array,
    negative: Array,
    offered: Mapping[str, Any],
) -> Array:
    """[...] losses, where an example with no context is padding and teaches nothing.

    `positive` and `weights` are [..., C], and `negative` is [..., K].
    """
    if not isinstance(loss, Bound):  # Ours weighs every term, and so needs no mask.
        arguments = {"positive": positive, "weights": weights, "negative": negative}
        return call_loss(loss, arguments, offered)
    present = weights.max(-1) > 0
    arguments = {
        "positive": learning_only(positive, weights > 0),
        "weights": weights,
        "negative": learning_only(negative, present[..., None]),
    }
    values = call_loss(loss, arguments, offered)
    refuse_reduced(values, present.shape)
    return jnp.where(present, values.reshape(*present.shape, -1).sum(-1), 0)
