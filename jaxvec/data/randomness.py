"""Counter-based random numbers from a uint32 key, the same on every back end.

On a CPU each call to `jax.random` compiles to a loop of a dozen kernels, which would take a tenth
of a step and half the compile time. This hash fuses into the operation that uses it.
"""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array


def _mix(x: Array) -> Array:
    """MurmurHash3's finaliser: a permutation in which every bit affects every other."""
    x = (x ^ (x >> 16)) * np.uint32(0x85EBCA6B)
    x = (x ^ (x >> 13)) * np.uint32(0xC2B2AE35)
    return x ^ (x >> 16)


def fold_in(key: Array | int, data: Array | int) -> Array:
    """A new key for each `data`. Any integer, such as a seed, will do as the first key."""
    first, second = (jnp.asarray(each).astype(jnp.uint32) for each in (key, data))
    return _mix(_mix(first + np.uint32(0x9E3779B9)) ^ _mix(second))


def _counters(shape: tuple[int, ...]) -> Array:
    return jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)


def uniform_at(key: Array, counters: Array) -> Array:
    """float32 in [0, 1), the same for the same counter."""
    return (fold_in(key, counters) >> 8).astype(jnp.int32).astype(jnp.float32) / 2**24


def uniform(key: Array, shape: tuple[int, ...]) -> Array:
    return uniform_at(key, _counters(shape))


def integers(key: Array, shape: tuple[int, ...], bound: Array | int) -> Array:
    """int32 in [0, bound). No value is favoured by more than bound / 2³²."""
    return (fold_in(key, _counters(shape)) % jnp.asarray(bound).astype(jnp.uint32)).astype(
        jnp.int32
    )


def dropout(values: Array, rate: float, key: Array | None, layer: int) -> Array:
    """Without a `key`, as when predicting, nothing is dropped."""
    if key is None or not rate:
        return values
    return values * (uniform(fold_in(key, layer), values.shape) >= rate) / (1 - rate)
