import jax.numpy as jnp


def margin_loss(positive, weights, negative, *, margin=1.0):
    gaps = margin - positive[..., None] + negative[..., None, :]
    return (weights * jnp.maximum(gaps, 0).mean(-1)).sum(-1)
