"""The sampled objective: targets against words drawn from a noise distribution."""

import inspect
from collections.abc import Callable

import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxvec.models.contracts import Examples, Rows
from jaxvec.models.products import scores, target_scores
from jaxvec.pipeline.noise import Noise


@struct.dataclass
class Negative:
    """A tile shares `shared` negatives; if that is 0, each pair draws `negatives` of its own."""

    noise: Noise
    negatives: int = struct.field(pytree_node=False)
    shared: int = struct.field(pytree_node=False)
    loss_function: Callable[..., Array] = struct.field(pytree_node=False)

    def sizes(self) -> dict[str, int]:
        return {"outputs": len(self.noise.alias)}

    def batch(self, examples: Examples, key: Array) -> tuple[dict[str, Rows], Array]:
        draws = self.shared or examples.weights[0].size * self.negatives
        drawn = self.noise.draw(key, (len(examples.targets), draws))
        candidates = jnp.concatenate([examples.targets, drawn], 1)
        return {"outputs": candidates}, jnp.take(self.noise.log_probability, candidates, mode="clip")

    def loss(
        self, hidden: Array, rows: dict[str, Array], examples: Examples, log_noise: Array
    ) -> Array:
        outputs, cut = rows["outputs"], [examples.targets.shape[1]]
        targets, drawn = jnp.split(outputs, cut, 1)
        positive_noise, negative_noise = jnp.split(log_noise[:, None], cut, -1)
        positive, weights = target_scores(hidden, targets, examples)
        if examples.one_to_one:
            positive_noise = positive_noise.mT

        if not self.shared:  # Each pair becomes a leading axis, with one positive.
            shape = *positive.shape, self.negatives
            negative = jnp.einsum("nbd,nbckd->nbck", hidden, drawn.reshape(*shape, -1))
            positive, weights = positive[..., None], weights[..., None]
            positive_noise, negative_noise = positive_noise[..., None], negative_noise.reshape(shape)
        elif examples.one_to_one:
            negative = scores(hidden, drawn)
        else:  # One product is faster than two. The compiler drops the unused one above.
            positive, negative = jnp.split(scores(hidden, outputs), cut, -1)

        offered = {
            "negatives": self.negatives,
            "positive_log_noise": jnp.broadcast_to(positive_noise, positive.shape),
            "negative_log_noise": jnp.broadcast_to(negative_noise, negative.shape),
        }
        asked = inspect.signature(self.loss_function).parameters
        keywords = {name: value for name, value in offered.items() if name in asked}
        return self.loss_function(positive, weights, negative, **keywords).sum()
