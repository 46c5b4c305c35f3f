import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jaxvec.models.cheaper import cheaply


@pytest.mark.parametrize(
    "function",
    [jax.nn.log_sigmoid, jax.nn.softplus, lambda x: jnp.logaddexp(x[:, None], 2 * x[None])],
)
def test_the_gradient_is_the_same_without_the_logarithm(function):
    def plain(x):
        return function(x).sum()

    def cheap(x):
        return cheaply(lambda: plain(x))

    x = jnp.array([-200, -3, 0, 0.5, 200])
    np.testing.assert_allclose(cheap(x), plain(x), rtol=1e-6)
    np.testing.assert_allclose(jax.grad(cheap)(x), jax.grad(plain)(x), atol=1e-4)
    programs = [jax.jit(each).lower(x).as_text() for each in (cheap, jax.grad(cheap))]
    assert ["log_plus_one" in each for each in programs] == [True, False]
