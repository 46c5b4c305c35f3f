"""Losses as a user would write them, for `--loss=experiments/examples/own_losses.py:NAME`.

`docs/benchmarks.md` has the command that times them beside the built-in one.
"""

import jax
from jax import Array

from jaxvec.losses import softplus


def negative_sampling(positive: Array, weights: Array, negative: Array, *, negatives: int) -> Array:
    noise = negatives * softplus(negative).mean(-1, keepdims=True)
    return (weights * (softplus(-positive) + noise)).sum(-1)


def sampled_softmax(
    positive: Array,
    weights: Array,
    negative: Array,
    *,
    positive_log_noise: Array,
    negative_log_noise: Array,
) -> Array:
    positive = positive - positive_log_noise
    rest = jax.nn.logsumexp(negative - negative_log_noise, axis=-1, keepdims=True)
    return (weights * softplus(rest - positive)).sum(-1)
