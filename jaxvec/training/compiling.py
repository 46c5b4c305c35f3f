"""Compiles users' code as it is now, and reuses a program only if it is the same.

A function is no constant: the globals, arrays and attributes that it reads may change. JAX keeps
the traces of the functions that it has seen, with the values that they read at the time.
"""

import functools
import hashlib
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import jax
import numpy as np

_TRACES = jax.make_user_context()  # JAX keeps traces apart for each value of this.


def fresh_traces(needed: bool = True) -> AbstractContextManager:
    """Within this, JAX uses no trace from before."""
    return _TRACES(object()) if needed else nullcontext()


def traces_of(key: object) -> AbstractContextManager:
    """Within this, JAX uses only the traces that it has made under the same key."""
    return _TRACES(key)


def digest(lowered: jax.stages.Lowered) -> str:
    """SHA-256 of a program, with the values of all the arrays that it has read."""
    hashed = hashlib.sha256(lowered.as_text().encode())
    # Later versions of JAX leave arrays out of the text, and have no public way to get at them.
    for constant in getattr(lowered._lowering, "const_args", ()):
        is_key = jax.dtypes.issubdtype(constant.dtype, jax.dtypes.prng_key)
        hashed.update(np.asarray(jax.random.key_data(constant) if is_key else constant).tobytes())
    return hashed.hexdigest()


def compiled(lowered: jax.stages.Lowered, options: dict[str, Any], devices: Any) -> Any:
    """The executable of a fresh trace. Trials of a sweep often have the same."""
    text = lowered.as_text()
    if "callback" in text:  # Python's functions are not in the text.
        return lowered.compile(options)
    held = _slot(digest(lowered), lowered.in_tree, str(options), devices)
    if not held:
        held.append(lowered.compile(options))
    return held[0]


@functools.lru_cache(16)
def _slot(*key: object) -> list[Any]:
    return []
