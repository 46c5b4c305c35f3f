"""Gives a user's loss the cheap derivative that the built-in ones have.

JAX differentiates `logaddexp`, and so `softplus` and `log_sigmoid`, through its value: three
exponentials and logarithms where one sigmoid would do. That would add a fifth to a step.
"""

import re
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import jaxpr_as_fun


@jax.custom_jvp
def _logaddexp(a: Array, b: Array) -> Array:
    return jnp.logaddexp(a, b)


@_logaddexp.defjvp
def _derivative(inputs: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    (a, b), (da, db) = inputs, tangents
    share = jax.nn.sigmoid(jnp.where(a == b, 0, a - b))  # Both may be infinite.
    return _logaddexp(a, b), share * da + (1 - share) * db


def cheaply(compute: Callable[[], Array]) -> Array:
    """`compute()`, with the same value and gradient."""
    (result,) = jaxpr_as_fun(_rewritten(jax.make_jaxpr(compute)()))()
    return result


def _rewritten(closed: Any) -> Any:
    def swapped(equation: Any) -> Any:
        kind, parameters = equation.primitive.name, equation.params
        if kind == "jit":
            return equation.replace(params={**parameters, "jaxpr": _rewritten(parameters["jaxpr"])})
        if kind == "custom_jvp_call":
            origin = parameters["call_jaxpr"].jaxpr.debug_info.func_src_info
            if re.match(r"logaddexp at .*jax._src", origin):
                ours = jax.make_jaxpr(_logaddexp)(*(each.aval for each in equation.invars))
                return equation.replace(params=ours.eqns[0].params)
        return equation

    program = closed.jaxpr.replace(eqns=list(map(swapped, closed.jaxpr.eqns)))
    return closed.replace(jaxpr=program)
