"""The matrix products that every model is built on.

Their gradients differ from autodiff's only in layout. XLA's fast CPU kernel takes no transposed
left operand, and the other is half as fast, so the small matrix is transposed first.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jaxvec.models.contracts import Examples


@jax.custom_vjp
def product(left: Array, right: Array) -> Array:
    """`left @ right`, for a `left` that is small."""
    return left @ right


def _backward(inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    left, right = inputs
    return gradient @ right.mT, _transposed(left) @ gradient


product.defvjp(lambda *inputs: (product(*inputs), inputs), _backward)


@jax.custom_vjp
def scores(hidden: Array, outputs: Array) -> Array:
    """[..., B, d] by [..., C, d] gives [..., B, C]."""
    return jnp.einsum("...bd,...cd->...bc", hidden, outputs)


def _scores_backward(inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    hidden, outputs = inputs
    return gradient @ outputs, _transposed(gradient) @ hidden


scores.defvjp(lambda *inputs: (scores(*inputs), inputs), _scores_backward)


def _transposed(matrix: Array) -> Array:
    """The barrier keeps XLA from folding the transpose back into the product."""
    return jax.lax.optimization_barrier(matrix.mT)


def dense(size: int, name: str, use_bias: bool = True) -> Any:
    """Flax's dense layer, on `product`."""
    from flax import linen as nn

    def times(inputs: Array, kernel: Array, *_: object, **__: object) -> Array:
        return product(inputs.reshape(-1, len(kernel)), kernel).reshape(*inputs.shape[:-1], -1)

    return nn.Dense(size, use_bias, dot_general=times, name=name)


def target_scores(hidden: Array, targets: Array, examples: Examples) -> tuple[Array, Array]:
    """The scores of the targets' rows and their weights, [n, B, C], or [n, B, 1] if one to one."""
    if examples.one_to_one:
        return (hidden * targets).sum(-1, keepdims=True), examples.weights[..., None]
    return scores(hidden, targets), examples.weights
