"""An objective scores hidden vectors against the words that they predict."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from jax import Array

from jaxvec.data.batches import Batch
from jaxvec.models.products import scores
from jaxvec.training.params import Params


class Targets(NamedTuple):
    """The words that the B hidden vectors of each of n tiles predict."""

    ids: Array  # [n, C]
    weights: Array  # [n, B, C], or [n, B] if each hidden vector predicts only its own target

    @property
    def one_to_one(self) -> bool:
        return self.weights.ndim == 2

    @property
    def totals(self) -> Array:
        """[n, B] the weight of all that each hidden vector predicts."""
        return self.weights if self.one_to_one else self.weights.sum(-1)

    @property
    def pair_weights(self) -> Array:
        """[n, B, C], where C is 1 if they are one to one."""
        return self.weights[..., None] if self.one_to_one else self.weights

    def scores(self, hidden: Array, rows: Array) -> Array:
        """The scores of the targets' rows, in the shape of `pair_weights`."""
        return (hidden * rows).sum(-1, keepdims=True) if self.one_to_one else scores(hidden, rows)


class Objective(Protocol):
    """A pytree of constants. It has output tables of its own, which start at zero."""

    def sizes(self) -> dict[str, int]:
        """The number of rows in each output table."""

    def prepare(self, targets: Targets, batch: Batch, function: Callable) -> Any:
        """What its loss needs besides the parameters. `function` is the model's --loss."""

    def loss(
        self,
        params: Params,
        hidden: Array,
        targets: Targets,
        prepared: Any,
        batch: Batch,
        function: Callable,
    ) -> Array:
        """[n, B] losses of `hidden` [n, B, d]."""
