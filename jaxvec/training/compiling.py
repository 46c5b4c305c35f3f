"""Compiles users' code as it is now, and reuses a program only if it is the same.

A function is no constant: the globals, arrays and attributes that it reads may change. JAX keeps
the traces of the functions that it has seen, with the values that they read at the time.
"""

import functools
import hashlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import jax
import numpy as np

_TRACES = jax.make_user_context()  # JAX keeps traces apart for each value of this.


def traces_under(key: object) -> AbstractContextManager:
    """Within this, JAX uses only the traces that it has made under the same key."""
    return _TRACES(key)


def fresh_traces() -> AbstractContextManager:
    """Within this, JAX uses no trace from before."""
    return traces_under(object())


def digest(lowered: jax.stages.Lowered) -> str:
    """SHA-256 of a program, with the values of all the arrays that it has read."""
    hashed = hashlib.sha256(lowered.as_text().encode())
    # Later versions of JAX leave arrays out of the text, and have no public way to get at them.
    for constant in getattr(lowered._lowering, "const_args", ()):
        is_key = jax.dtypes.issubdtype(constant.dtype, jax.dtypes.prng_key)
        hashed.update(np.asarray(jax.random.key_data(constant) if is_key else constant).tobytes())
    return hashed.hexdigest()


def lower(function: Callable, *arguments: Any) -> jax.stages.Lowered:
    """Keeps the unused arguments, so that the program's text says which are the used ones."""
    return jax.jit(function, keep_unused=True).lower(*arguments)


def compiled(lowered: jax.stages.Lowered, options: dict[str, Any], devices: Any) -> Any:
    """The executable of a fresh trace that has kept its unused arguments.

    Trials of a sweep often have the same, and then share it.
    """
    if "callback" in lowered.as_text():  # Python's functions are not in the text.
        return lowered.compile(options)
    held = slot(digest(lowered), lowered.in_tree, lowered.out_tree, str(options), devices)
    if not held:
        held.append(lowered.compile(options))
    return held[0]


def run_once(lowered: jax.stages.Lowered, *arguments: Any) -> Any:
    """Runs a small program on the host. That takes less time than to optimise it would."""
    return jax.device_get(
        compiled(lowered, {"xla_backend_optimization_level": 0}, None)(*arguments)
    )


@functools.lru_cache(32)
def slot(*key: object) -> list[Any]:
    """A list that keeps the executable for this key, as long as that is among the latest."""
    return []
