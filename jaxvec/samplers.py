"""The noise distribution, count^exponent, drawn in constant time by Walker's alias method."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec.data.randomness import fold, integers, uniform


class Noise(NamedTuple):
    """Pick a word evenly; take it with probability `accept`, or else take its `alias`."""

    accept: Array | np.ndarray  # [V] float32
    alias: Array | np.ndarray  # [V] int32
    log_probability: Array | np.ndarray  # [V] float32

    def draw(self, key: Array, shape: tuple[int, ...]) -> Array:
        word = integers(fold(key, 0), shape, len(self.alias))
        accept, alias = (jnp.take(each, word, mode="clip") for each in (self.accept, self.alias))
        return jnp.where(uniform(fold(key, 1), shape) < accept, word, alias)


def noise(counts: np.ndarray, exponent: float) -> Noise:
    mass = counts.astype(np.float64) ** exponent
    mass /= mass.mean()
    is_rich = mass >= min(1, mass.max())
    poor, rich = np.flatnonzero(~is_rich), np.flatnonzero(is_rich)
    # Lay the poor words' deficits end to end, and the rich words' surpluses beside them. A
    # deficit is paid by the word in whose surplus it starts. One who overpays turns to the next.
    deficits = np.cumsum(np.append(0, 1 - mass[poor]))
    surpluses = np.cumsum(mass[rich] - 1)[:-1]
    accept, alias = np.minimum(mass, 1), np.arange(len(mass), dtype=np.int32)
    alias[poor] = rich[np.searchsorted(surpluses, deficits[:-1], side="right")]
    paid = deficits[np.searchsorted(deficits[:-1], surpluses)]
    accept[rich[:-1]], alias[rich[:-1]] = 1 - (paid - surpluses), rich[1:]
    return Noise(accept.astype(np.float32), alias, np.log(mass / len(mass)).astype(np.float32))
