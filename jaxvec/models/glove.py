"""GloVe (Pennington, Socher and Manning 2014): vectors and biases that fit the log counts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec import losses
from jaxvec.config.options import option
from jaxvec.data.batches import Batch
from jaxvec.data.datasets import Dataset, ModelVocabulary
from jaxvec.errors import JaxvecError
from jaxvec.models import automatic
from jaxvec.models.automatic import Rates
from jaxvec.models.base import Flags
from jaxvec.models.model import Model
from jaxvec.models.parts.calling import call_loss, learning_only
from jaxvec.models.parts.predicting import by_tile, numpy_generator
from jaxvec.training.params import Params, Table
from jaxvec.training.step import TableState

_RATES = Rates(0.45, 0.5, 0.0364, most=3.5, long=1200)
_MOST = {"sgd": 0.1, "adagrad": 0.15}  # The rate where every cell has full weight.
# A bias's share of SGD's rate where a cell has full weight. There the whole rate would overshoot.
_SGD_BIAS_RATE = 0.3
_BIASES = {"inputs": "input_biases", "outputs": "output_biases"}


@dataclass(frozen=True)
class Glove(Model):
    x_max: float = option(100.0, "Counts above this weigh alike.", positive=True)
    alpha: float = option(0.75, "Below it, weights grow by this power.", low=0, high=4)
    add_context: bool = True
    optimizer: Any = None
    loss_function: Callable[..., Array] = losses.glove

    data = "cooccurrence"
    defaults = {"loss": "glove"}
    unused = ("dense_optimizer", "dense_learning_rate")
    takes_pairs = False

    def setup(self, data: Dataset) -> np.float32 | None:
        """Under SGD, the biases' share of the rate. Light cells need all of it."""
        if self.optimizer != "sgd":
            return None
        heaviest = min(1, data.source.cells.values.max() / self.x_max) ** self.alpha
        return np.float32(min(1, _SGD_BIAS_RATE / heaviest))

    def init(self, key: Array, vocabulary: ModelVocabulary, dim: int) -> Params:
        """Uniform on ±0.5/dim, as in Stanford's."""
        generator, size = numpy_generator(key), len(vocabulary.words)
        shapes = dict.fromkeys(_BIASES, (size, dim)) | dict.fromkeys(_BIASES.values(), (size,))
        return {n: Table((generator.random(x, np.float32) - 0.5) / dim) for n, x in shapes.items()}

    def loss(self, params: Params, batch: Batch) -> Array:
        words, contexts = batch.centers.ravel(), by_tile(batch.contexts)  # [n] and [n, C]
        counts, present = (
            each.reshape(contexts.shape) for each in (batch.counts, batch.weights > 0)
        )
        scores = jnp.einsum("ncd,nd->nc", params["outputs"][contexts], params["inputs"][words])
        biases = params["input_biases"][words][:, None] + params["output_biases"][contexts]
        if self.optimizer == "sgd":
            fixed = jax.lax.stop_gradient(biases)
            biases = fixed + self.constants * (biases - fixed)
        scores += biases
        arguments = {"scores": learning_only(scores, present), "counts": counts}
        values = call_loss(
            self.loss_function, arguments, {"x_max": self.x_max, "alpha": self.alpha}
        )
        if jnp.shape(values) != scores.shape:
            raise JaxvecError("The loss must return one value for each score, not their sum.")
        return jnp.where(present, values, 0).sum(-1).reshape(batch.centers.shape)

    def vectors(self, params: Params) -> np.ndarray:
        return params["inputs"] + params["outputs"] if self.add_context else params["inputs"]

    def arrays(self, params: Params) -> dict[str, Any]:
        biases = np.stack([params[name] for name in _BIASES.values()], 1)
        return {"contexts": params["outputs"], "biases": biases}

    def start_from(self, params: Params, rows: np.ndarray, arrays: Mapping[str, Any]) -> None:
        params["inputs"][rows] = arrays["vectors"]
        if "contexts" in arrays:
            params["outputs"][rows] = arrays["contexts"]
        for side, name in enumerate(_BIASES.values() if "biases" in arrays else ()):
            params[name][rows] = arrays["biases"][:, side]

    def automatic(self, data: Dataset, flags: Flags) -> dict[str, Any]:
        """A cell's gradient goes with its weight, which Adam undoes by itself.

        In text most cells lie far below x_max, so a higher one shrinks their gradients. In baskets
        of a few items, most of the counts may lie above it.
        """
        if (optimizer := automatic.optimizer_name(flags)) == "adam":
            return {"learning_rate": _RATES.adam}
        counts = data.source.cells.values
        sample = counts[:: max(1, len(counts) // 2**14)]
        weight = float(np.mean(np.minimum(1, sample / self.x_max) ** self.alpha))
        shrunk = min(4, max(1, (self.x_max / 10) ** (self.alpha / 2)))
        rate = _RATES.of(flags) * shrunk * _RATES.shortness(data, flags)
        return {"learning_rate": round(min(rate, _MOST[optimizer] / weight**1.5), 3)}

    def migrate(self, tables: dict[str, TableState]) -> dict[str, TableState]:
        """Up to workdir format 5, a bias was the last column of its word's row."""
        if set(tables) != set(_BIASES):
            return tables

        def columns(table: TableState, part: slice) -> TableState:
            state = {n: x[:, part] if x.ndim == 2 else x for n, x in table.opt_state.items()}
            return TableState(table.values[:, part], state)

        vectors = {name: columns(table, slice(-1)) for name, table in tables.items()}
        return vectors | {
            _BIASES[n]: columns(table, slice(-1, None)) for n, table in tables.items()
        }
