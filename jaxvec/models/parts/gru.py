"""A GRU that is quick on a CPU, for models of sentences and for the parser."""

import jax
import jax.numpy as jnp
from flax import linen as nn
from jax import Array

from jaxvec.models.products import dense, product


class Gru(nn.Module):
    """Equations 1 to 4 of Kiros et al. (2015), or with a `thought` to condition on, 5 to 8."""

    size: int

    @nn.compact
    def __call__(
        self, words: Array, state: Array, thought: Array | None = None, kept: Array | None = None
    ) -> Array:
        """From `words` [L, n, d] and a `state` [n, size], the state after each, [L, n, size].

        The state becomes zero at the words that are not `kept`, [L, n].
        """
        # All that does not wait for the state is one large product, outside the loop.
        inputs = dense(3 * self.size, "words", use_bias=False)(words)
        fixed = self.param("bias", nn.initializers.zeros, 3 * self.size) + jnp.zeros_like(inputs[0])
        if thought is not None:
            fixed += nn.Dense(3 * self.size, use_bias=False, name="thought")(thought)
        gates, candidate = (
            self.param(name, nn.initializers.orthogonal(), (self.size, width * self.size))
            for name, width in (("gates", 2), ("candidate", 1))
        )

        def advance(state: Array, step: tuple) -> tuple[Array, Array]:
            own, keep = step
            for_gates, for_candidate = jnp.split(own + fixed, [2 * self.size], -1)
            reset, update = jnp.split(nn.sigmoid(for_gates + product(state, gates)), 2, -1)
            proposed = jnp.tanh(for_candidate + product(reset * state, candidate))
            state += update * (proposed - state)
            state = state if keep is None else state * keep[:, None]
            return state, state

        return jax.lax.scan(advance, state, (inputs, kept))[1]
