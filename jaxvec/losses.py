"""The losses: pure functions of scores, unreduced over their leading axes.

A score is the inner product of a hidden vector and an output vector. Equation numbers are
those of Mikolov et al. (2013), "Distributed Representations of Words and Phrases and their
Compositionality", but for GloVe's.
"""

import jax
import jax.numpy as jnp
from jax import Array


@jax.custom_jvp
def softplus(x: Array) -> Array:
    """log(1 + eˣ) = -log σ(-x). Unlike JAX's, its derivative does not compute its value."""
    return jax.nn.softplus(x)


softplus.defjvps(lambda tangent, _, x: tangent * jax.nn.sigmoid(x))


def negative_sampling(positive: Array, weights: Array, negative: Array, *, negatives: int) -> Array:
    """Σ_c weights_c · (-log σ(positive_c) - k · mean_j log σ(-negative_j)), equation 4.

    Args:
      positive: [..., C] scores of the contexts.
      weights: [..., C] how much each context counts; 0 where there is none.
      negative: [..., K] scores of words drawn from the noise distribution.
      negatives: k. The K draws stand for k draws for each context.

    Returns:
      [...] losses.
    """
    attraction = (weights * softplus(-positive)).sum(-1)
    repulsion = weights.sum(-1) * negatives * softplus(negative).mean(-1)
    return attraction + repulsion


def hierarchical_softmax(scores: Array, left: Array, right: Array) -> Array:
    """-Σ_n (left_n · log σ(scores_n) + right_n · log σ(-scores_n)), equation 3.

    Args:
      scores: [..., N] scores of inner nodes of the tree.
      left: [..., N] total weight of the contexts whose path turns left at each node.
      right: [..., N] the same for right turns. For one context both are masks of its path.

    Returns:
      [...] losses.
    """
    # softplus(-s) = softplus(s) - s, which halves the work.
    return ((left + right) * softplus(scores) - left * scores).sum(-1)


def softmax(positive: Array, weights: Array, scores: Array) -> Array:
    """-Σ_c weights_c · log(exp(positive_c) / Σ_w exp(scores_w)), equation 2.

    Args:
      positive: [..., C] scores of the contexts.
      weights: [..., C] how much each context counts.
      scores: [..., V] scores of all words.

    Returns:
      [...] losses.
    """
    return (weights * (jax.nn.logsumexp(scores, -1, keepdims=True) - positive)).sum(-1)


def glove(scores: Array, counts: Array, *, x_max: float, alpha: float) -> Array:
    """f(X) · (score - log X)² / 2, with f(X) = min(1, X / x_max)^alpha.

    These are equations 8 and 9 of Pennington, Socher and Manning (2014), halved as in their code.

    Args:
      scores: [...] w_i · c_j + b_i + b_j.
      counts: [...] X_ij, above 0.

    Returns:
      [...] losses.
    """
    logs = jnp.log(counts)
    return jnp.exp(alpha * jnp.minimum(0, logs - jnp.log(x_max))) * (scores - logs) ** 2 / 2
