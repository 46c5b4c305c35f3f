"""Calls a loss, which may be a user's, with the keywords that it asks for."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from jax import Array

from jaxvec.errors import JaxvecError


def call_loss(
    loss: Callable[..., Array], arguments: Mapping[str, Array], offered: Mapping[str, Any]
) -> Array:
    signature = inspect.signature(loss)
    asked = signature.parameters.keys() - getattr(loss, "keywords", {})  # Less a partial's own.
    keywords = {name: value for name, value in offered.items() if name in asked}
    try:
        signature.bind(*arguments.values(), **keywords)
    except TypeError as error:
        raise JaxvecError(
            f"The loss cannot be called: {error}. It must take ({', '.join(arguments)}), "
            f"may ask for {', '.join(offered)}, and needs defaults for all else."
        ) from error
    return loss(*arguments.values(), **keywords)
