"""The full softmax objective: targets against every word."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from jaxvec import losses
from jaxvec.data.batches import Batch
from jaxvec.models.parts.objective import Targets
from jaxvec.models.products import scores
from jaxvec.training.params import Params
from jaxvec.training.sparse import all_rows


@struct.dataclass
class Softmax:
    frequencies: Array | np.ndarray  # [V] of the words as targets

    def sizes(self) -> dict[str, int]:
        return {"outputs": len(self.frequencies)}

    def prepare(self, targets: Targets, batch: Batch, function: Callable) -> None:
        return None

    def loss(
        self,
        params: Params,
        hidden: Array,
        targets: Targets,
        prepared: None,
        batch: Batch,
        function: Callable,
    ) -> Array:
        outputs = all_rows(params["outputs"], batch.center_weights.sum() * self.frequencies)
        positive = targets.scores(hidden, jnp.take(outputs, targets.ids, 0, mode="clip"))
        flat = [
            each.reshape(-1, each.shape[-1]) for each in (positive, targets.pair_weights, hidden)
        ]
        return losses.softmax(flat[0], flat[1], scores(flat[2], outputs)).reshape(hidden.shape[:2])
