"""The sampled objective: targets against words drawn from a noise distribution."""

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
    negatives: Array  # [groups, K] ids, for each group of tiles
    log_noise: tuple[Array, Array] | None  # Of the targets and the negatives, if the loss asks.


@struct.dataclass
class NegativeSampling:
    """Each pair draws its own `negatives`, unless tiles have `shared` ones."""

    contexts: int = struct.field(pytree_node=False)
    negatives: int = struct.field(pytree_node=False)
    shared: bool = struct.field(pytree_node=False)

    def sizes(self) -> dict[str, int]:
        return {"outputs": self.contexts}

    def prepare(self, targets: Targets, batch: Batch, function: Callable) -> Drawn:
        tiles = len(targets.ids)
        if not self.shared:
            batch = batch.with_negatives((tiles, 1, targets.weights[0].size * self.negatives))
        drawn = batch.negatives[:, 0]
        if not _NOISE & parameters_of(function).keys():
            return Drawn(drawn, None)
        repeated = batch.log_noise(drawn).repeat(tiles // len(drawn), 0)
        return Drawn(drawn, (batch.log_noise(targets.ids), repeated))

    def loss(
        self,
        params: Params,
        hidden: Array,
        targets: Targets,
        drawn: Drawn,
        batch: Batch,
        function: Callable,
    ) -> Array:
        outputs, (ids, log_noise) = params["outputs"], drawn
        if self.shared and len(ids) == len(hidden) and not targets.one_to_one:
            # Where a tile's targets and negatives are scored alike, one product is faster than two.
            both = scores(hidden, outputs[jnp.concatenate([targets.ids, ids], 1)])
            (positive, negative), weights = (
                jnp.split(both, [targets.ids.shape[1]], -1),
                targets.weights,
            )
        elif self.shared:
            positive, weights = targets.scored(hidden, outputs[targets.ids])
            grouped = hidden.reshape(len(ids), -1, hidden.shape[-1])
            negative = scores(grouped, outputs[ids]).reshape(*hidden.shape[:2], -1)
        else:  # Each pair becomes a leading axis, with one positive.
            positive, weights = targets.scored(hidden, outputs[targets.ids])
            rows = outputs[ids].reshape(*positive.shape, self.negatives, -1)
            negative = jnp.einsum("nbd,nbckd->nbck", hidden, rows)

        offered: dict[str, Array | int] = {"negatives": self.negatives}
        if log_noise:
            of_targets = log_noise[0][..., None] if targets.one_to_one else log_noise[0][:, None]
            of_drawn = (
                log_noise[1][:, None] if self.shared else log_noise[1].reshape(negative.shape)
            )
            of_targets = jnp.broadcast_to(of_targets, positive.shape)
            offered["positive_log_noise"] = of_targets if self.shared else of_targets[..., None]
            offered["negative_log_noise"] = jnp.broadcast_to(of_drawn, negative.shape)
        if self.shared:
            return sampled_loss(function, positive, weights, negative, offered)
        return sampled_loss(
            function, positive[..., None], weights[..., None], negative, offered
        ).sum(-1)
