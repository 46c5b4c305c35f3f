"""The sampled objective: targets against words drawn from a noise distribution."""

import math
from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from flax import struct
from jax import Array

from jaxvec.data.batches import Batch
from jaxvec.models.parts.calling import parameters_of, sampled_loss
from jaxvec.models.parts.objective import Targets
from jaxvec.models.products import scores
from jaxvec.training.params import Params

_NOISE = {"positive_log_noise", "negative_log_noise"}


class Drawn(NamedTuple):
    # Shared: [groups, K] negatives. Otherwise [n, B, C, 1 + k]: each pair's target and negatives.
    ids: Array
    log_noise: tuple[Array, Array] | None  # In the shapes of the scores, if the loss asks.


@struct.dataclass
class NegativeSampling:
    """Each pair draws its own `negatives`, unless tiles have `shared` ones."""

    contexts: int = struct.field(pytree_node=False)
    negatives: int = struct.field(pytree_node=False)
    shared: bool = struct.field(pytree_node=False)

    def sizes(self) -> dict[str, int]:
        return {"outputs": self.contexts}

    def prepare(self, targets: Targets, batch: Batch, function: Callable) -> Drawn:
        tiles, wants_noise = len(targets.ids), _NOISE & parameters_of(function).keys()
        target_ids = targets.ids[..., None] if targets.one_to_one else targets.ids[:, None]
        if self.shared:
            ids = batch.negatives[:, 0]
            scored = target_ids, ids.repeat(tiles // len(ids), 0)[:, None]
        else:
            pairs = targets.pair_weights.shape
            batch = batch.with_negatives((tiles, 1, math.prod(pairs[1:]) * self.negatives))
            scored = (
                jnp.broadcast_to(target_ids, pairs)[..., None],
                batch.negatives.reshape(*pairs, -1),
            )
            ids = jnp.concatenate(scored, -1)
        positive, negative = scored
        return Drawn(
            ids, (batch.log_noise(positive), batch.log_noise(negative)) if wants_noise else None
        )

    def loss(
        self,
        params: Params,
        hidden: Array,
        targets: Targets,
        drawn: Drawn,
        batch: Batch,
        function: Callable,
    ) -> Array:
        outputs, (ids, log_noise), weights = params["outputs"], drawn, targets.pair_weights
        if not self.shared:  # Each pair becomes a leading axis, with one positive.
            both = scores(hidden[:, :, None], outputs[ids.reshape(*hidden.shape[:2], -1)])
            positive, negative = jnp.split(both.reshape(ids.shape), [1], -1)
            weights = weights[..., None]
        elif len(ids) == len(hidden) and not targets.one_to_one:
            # Where a tile's targets and negatives are scored alike, one product is faster than two.
            both = scores(hidden, outputs[jnp.concatenate([targets.ids, ids], 1)])
            positive, negative = jnp.split(both, [targets.ids.shape[1]], -1)
        else:
            positive = targets.scores(hidden, outputs[targets.ids])
            grouped = hidden.reshape(len(ids), -1, hidden.shape[-1])
            negative = scores(grouped, outputs[ids]).reshape(*hidden.shape[:2], -1)

        offered: dict[str, Array | int] = {"negatives": self.negatives}
        if log_noise:
            offered["positive_log_noise"] = jnp.broadcast_to(log_noise[0], positive.shape)
            offered["negative_log_noise"] = jnp.broadcast_to(log_noise[1], negative.shape)
        values = sampled_loss(function, positive, weights, negative, offered)
        return values if self.shared else values.sum(-1)
