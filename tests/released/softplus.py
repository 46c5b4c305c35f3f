import jax


def loss(positive, weights, negative):
    noise = 5 * jax.nn.softplus(negative).mean(-1, keepdims=True)
    return (weights * (jax.nn.softplus(-positive) + noise)).sum(-1)
