"""Lays rows of different lengths end to end in a fixed number of slots."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

_SAFE_DEVIATIONS = 10  # On Wikipedia and on novels, no large pool needs more than 7.
_LARGE_POOL = 128  # Tokens.


class Lengths(NamedTuple):
    """How many slots a token's row takes."""

    mean: float
    deviation: float
    longest: int

    @classmethod
    def of(cls, lengths: np.ndarray, frequencies: np.ndarray) -> "Lengths":
        mean = float(frequencies @ lengths)
        return cls(mean, math.sqrt(frequencies @ (lengths - mean) ** 2), int(lengths.max()))

    def room(self, tokens: int, deviations: float) -> int:
        """The slots for what so many tokens need on average, and some standard deviations more."""
        needed = tokens * self.mean + deviations * self.deviation * tokens**0.5
        return max(1, math.ceil(min(tokens * self.longest, needed)))

    def room_for_all(self, tokens: int) -> int:
        """The slots that hold every row whole. A few tokens may all have the longest rows."""
        if tokens >= _LARGE_POOL:
            return self.room(tokens, _SAFE_DEVIATIONS)
        return tokens * self.room(1, _SAFE_DEVIATIONS)


def packed(lengths: Array, slots: int, start: Array) -> tuple[Array, Array, Array]:
    """Lays rows of `lengths` [n, C] in a ring, and takes `slots` from `start` [n, 1] on.

    Returns each slot's row, its depth in that row and whether it is in use, all [n, slots].
    """
    ends = jnp.cumsum(lengths, 1, jnp.int32)
    need = ends[:, -1:]
    ring = jnp.maximum(need, slots)
    places = start + jnp.arange(slots, dtype=jnp.int32)
    places = jnp.where(places < ring, places, places - ring)
    # A slot's row is the number of ends passed on the way to it.
    crossings = jnp.where(ends > start, ends - start, ends - start + ring)
    marks = jnp.zeros_like(places).at[np.arange(len(ends))[:, None], crossings].add(1, mode="drop")
    passed = (ends <= start).sum(1, jnp.int32, keepdims=True) + jnp.cumsum(marks, 1)
    owners = passed % lengths.shape[1]
    depths = places - jnp.take_along_axis(ends - lengths, owners, 1, mode="clip")
    return owners, depths, places < need
