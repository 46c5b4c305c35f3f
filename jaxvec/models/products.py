"""The matrix products that every model is built on.

Their gradients differ from autodiff's only in layout. XLA's fast CPU kernel takes no transposed
left operand, and the other is half as fast, so the small matrix is transposed first.
"""

import math
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxvec.errors import JaxvecError


@dataclass(frozen=True)
class OnlyScored:
    """Rows with which nothing but `scores` works. They show whether a loss does more with them."""

    rows: Array


def scores(hidden: Array, outputs: Array) -> Array:
    """The inner product of each hidden vector with each output vector, with a fast gradient.

    Args:
      hidden: [..., T, d].
      outputs: [..., C, d]. The leading axes broadcast. Tiles that share their outputs, as they do
        their negatives, are scored in one product.

    Returns:
      [..., T, C] scores.
    """
    if isinstance(hidden, OnlyScored) and isinstance(outputs, OnlyScored):
        hidden, outputs = hidden.rows, outputs.rows
    hidden, outputs = jnp.asarray(hidden), jnp.asarray(outputs)
    if min(hidden.ndim, outputs.ndim) < 2 or hidden.shape[-1] != outputs.shape[-1]:
        raise JaxvecError(
            f"scores takes [..., T, d] and [..., C, d], not {hidden.shape} and {outputs.shape}."
        )
    (size, dim), count = hidden.shape[-2:], outputs.shape[-2]
    leading = jnp.broadcast_shapes(hidden.shape[:-2], outputs.shape[:-2])
    own = (1,) * (len(leading) + 2 - outputs.ndim) + outputs.shape[:-2]
    apart = max((axis + 1 for axis, length in enumerate(own) if length > 1), default=0)
    outputs = jnp.broadcast_to(outputs, (*leading[:apart], *own[apart:], count, dim))
    hidden = jnp.broadcast_to(hidden, (*leading, size, dim))
    products = (math.prod(leading[:apart]),) if apart else ()
    hidden, outputs = hidden.reshape(*products, -1, dim), outputs.reshape(*products, count, dim)
    if hidden.shape[-2] == count == 1:
        return (hidden * outputs).sum(-1).reshape(*leading, 1, 1)
    return _scores(hidden, outputs).reshape(*leading, size, count)


@jax.custom_vjp
def _scores(hidden: Array, outputs: Array) -> Array:
    return jnp.einsum("...bd,...cd->...bc", hidden, outputs)


def _scores_backward(inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    hidden, outputs = inputs
    return gradient @ outputs, _transposed(gradient) @ hidden


_scores.defvjp(lambda *inputs: (_scores(*inputs), inputs), _scores_backward)


@jax.custom_vjp
def product(left: Array, right: Array) -> Array:
    """`left @ right`, for a `left` that is small."""
    return left @ right


def _backward(inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    left, right = inputs
    return gradient @ right.mT, _transposed(left) @ gradient


product.defvjp(lambda *inputs: (product(*inputs), inputs), _backward)


def _transposed(matrix: Array) -> Array:
    """The barrier keeps XLA from folding the transpose back into the product."""
    return jax.lax.optimization_barrier(matrix.mT)


def dense(size: int, name: str, use_bias: bool = True) -> Any:
    """Flax's dense layer, on `product`."""
    from flax import linen as nn

    def times(inputs: Array, kernel: Array, *_: object, **__: object) -> Array:
        return product(inputs.reshape(-1, len(kernel)), kernel).reshape(*inputs.shape[:-1], -1)

    return nn.Dense(size, use_bias, dot_general=times, name=name)
