"""The inner products that every objective is built on."""

import jax
import jax.numpy as jnp
from jax import Array

from jaxvec.models.contracts import Examples


@jax.custom_vjp
def scores(hidden: Array, outputs: Array) -> Array:
    """[..., B, d] by [..., C, d] gives [..., B, C]."""
    return jnp.einsum("...bd,...cd->...bc", hidden, outputs)


def _backward(inputs: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    # Only the layout differs from autodiff's. XLA's fast CPU kernel takes no transposed left
    # operand, so the small matrix is transposed first, behind a barrier that keeps it so.
    hidden, outputs = inputs
    return gradient @ outputs, jax.lax.optimization_barrier(gradient.mT) @ hidden


scores.defvjp(lambda *inputs: (scores(*inputs), inputs), _backward)


def target_scores(hidden: Array, targets: Array, examples: Examples) -> tuple[Array, Array]:
    """The scores of the targets' rows and their weights, [n, B, C], or [n, B, 1] if one to one."""
    if examples.one_to_one:
        return (hidden * targets).sum(-1, keepdims=True), examples.weights[..., None]
    return scores(hidden, targets), examples.weights
