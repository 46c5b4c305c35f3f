"""JAX's threads do not survive a fork, so in the child it would wait for them for ever."""

import os
import sys

from jaxvec.errors import JaxvecError

_inherited_jax = False


def refuse_inherited_jax() -> None:
    """Call this before any work in JAX."""
    if _inherited_jax:
        raise JaxvecError(
            "This process was forked from one that had already used JAX, and would hang. Spawn it "
            'instead, as with multiprocessing.get_context("spawn").Pool(), or use jaxvec.sweep.'
        )


def _after_fork() -> None:
    """JAX has no public way to ask whether it has started. Its own way would take a lock."""
    global _inherited_jax
    _inherited_jax = bool(getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", None))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
