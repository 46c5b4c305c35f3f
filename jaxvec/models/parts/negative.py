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
    negatives: Array  # [groups, K] ids, or [n, B, C × k] where each pair has its own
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
        (tiles, hidden, contexts), ids = targets.pair_weights.shape, batch.negatives[:, 0]
        if not self.shared:
            batch = batch.with_negatives((tiles, 1, hidden * contexts * self.negatives))
            ids = batch.negatives.reshape(tiles, hidden, -1)
        if not _NOISE & parameters_of(function).keys():
            return Drawn(ids, None)
        positive = batch.log_noise(targets.ids).reshape(tiles, -1, contexts)
        negative = batch.log_noise(ids)
        if self.shared:
            return Drawn(ids, (positive, negative.repeat(tiles // len(ids), 0)[:, None]))
        return Drawn(ids, (positive[..., None], negative.reshape(tiles, hidden, contexts, -1)))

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
            positive = targets.scores(hidden, outputs[targets.ids])[..., None]
            negative = scores(hidden[:, :, None], outputs[ids]).reshape(*weights.shape, -1)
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
