"""The sampled objective: targets against words drawn from a noise distribution."""

import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxvec.models.calling import summed_sampled_loss
from jaxvec.models.contracts import Examples, Rows
from jaxvec.models.products import scores, target_scores
from jaxvec.samplers import Noise


@struct.dataclass
class Negative:
    """Several `tiles` share `shared` negatives; if that is 0, each pair draws its `negatives`."""

    noise: Noise
    negatives: int = struct.field(pytree_node=False)
    shared: int = struct.field(pytree_node=False)
    loss_function: Callable[..., Array] = struct.field(pytree_node=False)
    tiles: int = struct.field(pytree_node=False, default=1)

    def sizes(self) -> dict[str, int]:
        return {"outputs": len(self.noise.alias)}

    def batch(self, examples: Examples, key: Array) -> tuple[dict[str, Rows], list[Array]]:
        draws = self.shared or examples.weights[0].size * self.negatives
        count = len(examples.targets)
        group = math.gcd(count, self.tiles) if self.shared else 1
        ids = examples.targets, self.noise.draw(key, (count // group, draws))
        log_noise = [jnp.take(self.noise.log_probability, each, mode="clip") for each in ids]
        log_noise[1] = log_noise[1].repeat(group, 0)
        # Where a tile's targets and negatives are scored alike, one product is faster than two.
        together = self.shared and group == 1 and not examples.one_to_one
        return {"outputs": jnp.concatenate(ids, 1) if together else ids}, log_noise

    def loss(
        self, hidden: Array, rows: dict[str, Any], examples: Examples, log_noise: list[Array]
    ) -> Array:
        positive_noise, negative_noise = (each[:, None] for each in log_noise)
        if examples.one_to_one:
            positive_noise = positive_noise.mT
        if not isinstance(rows["outputs"], tuple):
            weights, cut = examples.weights, [examples.targets.shape[1]]
            positive, negative = jnp.split(scores(hidden, rows["outputs"]), cut, -1)
        else:
            targets, drawn = rows["outputs"]
            positive, weights = target_scores(hidden, targets, examples)
            if self.shared:
                grouped = hidden.reshape(len(drawn), -1, hidden.shape[-1])
                negative = scores(grouped, drawn).reshape(*hidden.shape[:2], -1)
            else:  # Each pair becomes a leading axis, with one positive.
                shape = *positive.shape, self.negatives
                negative = jnp.einsum("nbd,nbckd->nbck", hidden, drawn.reshape(*shape, -1))
                positive, weights = positive[..., None], weights[..., None]
                positive_noise = positive_noise[..., None]
                negative_noise = negative_noise.reshape(shape)

        offered = {
            "negatives": self.negatives,
            "positive_log_noise": jnp.broadcast_to(positive_noise, positive.shape),
            "negative_log_noise": jnp.broadcast_to(negative_noise, negative.shape),
        }
        return summed_sampled_loss(self.loss_function, positive, weights, negative, offered)
