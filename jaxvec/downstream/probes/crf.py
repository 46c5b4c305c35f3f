"""A linear-chain CRF (Lafferty, McCallum and Pereira 2001).

A path y scores Σ_t emissions[t, y_t] + Σ_t transitions[y_(t-1), y_t]. Throughout, `emissions` are
[L, n, T] for n chains of L positions and T labels, and `transitions` are [T, T].
"""

import jax
import jax.numpy as jnp
from jax import Array


def path_score(emissions: Array, transitions: Array, labels: Array) -> Array:
    """[n] the scores of the paths `labels`, [L, n]."""
    emitted = jnp.take_along_axis(emissions, labels[..., None], -1)[..., 0]
    return emitted.sum(0) + transitions[labels[:-1], labels[1:]].sum(0)


def log_partition(emissions: Array, transitions: Array) -> Array:
    """[n] log Σ_y exp(score of y), by the forward algorithm.

    It runs on probabilities that are rescaled at each position, so that a step is one product.
    """
    peaks, peak = jax.lax.stop_gradient((emissions.max(-1, keepdims=True), transitions.max()))
    moves = jnp.exp(transitions - peak)

    def advance(before: Array, factors: Array) -> tuple[Array, Array]:
        forward = before * factors
        total = forward.sum(-1, keepdims=True)
        return jnp.matmul(forward / total, moves, precision="highest"), total

    _, totals = jax.lax.scan(advance, jnp.ones_like(emissions[0]), jnp.exp(emissions - peaks))
    return (jnp.log(totals) + peaks).sum((0, 2)) + peak * (len(emissions) - 1)


def viterbi(emissions: Array, transitions: Array) -> Array:
    """[L, n] the best paths."""

    def advance(best: Array, own: Array) -> tuple[Array, Array]:
        arriving = best[:, None, :] + transitions.T
        best = arriving.max(-1) + own
        return best - best.max(-1, keepdims=True), arriving.argmax(-1)

    def retreat(label: Array, sources: Array) -> tuple[Array, Array]:
        return jnp.take_along_axis(sources, label[:, None], 1)[:, 0], label

    best, sources = jax.lax.scan(advance, emissions[0], emissions[1:])
    first, rest = jax.lax.scan(retreat, best.argmax(-1), sources, reverse=True)
    return jnp.concatenate([first[None], rest])
