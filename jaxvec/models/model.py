"""The protocol of a trained model. `docs/models.md` shows how to write one."""

import copy
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from jax import Array

from jaxvec.data.batches import Batch
from jaxvec.data.datasets import Dataset, ModelVocabulary
from jaxvec.errors import JaxvecError
from jaxvec.models import automatic
from jaxvec.models.automatic import StepSizes
from jaxvec.models.base import HARMONIC_WINDOW, BaseModel, Flags
from jaxvec.training.params import Params
from jaxvec.training.step import TableState


class Model(BaseModel):
    """A model is `init` and `loss`. Subclass it as a frozen dataclass, whose fields become flags.

    A field that is named like one of jaxvec's flags gets that flag's value. The class attribute
    `data` chooses the batches: "windows", "pairs" or "cooccurrence". `defaults` is a dict of the
    model's own defaults for jaxvec's flags. All other methods are optional.

    Attributes:
      constants: what `setup` has returned.
      ignores_zero_columns: whether the loss stays the same if the tables of width `dim` get more
        columns of zeros. They are then padded to whole registers, which a CPU scores faster. If a
        class does not say, they are padded if their rows go into nothing but `jaxvec.scores`.
      draws_negatives: whether its `prepare` gives each prediction its own negatives where none are
        shared. Otherwise the trainer then makes each pair, or else each window, a tile.
      threaded: whether XLA should share a step's loops out between cores. With None it does so
        for the large steps of the exact mode.
    """

    trained: ClassVar[bool] = True
    ignores_zero_columns: ClassVar[bool] = False
    draws_negatives: ClassVar[bool] = False
    constants = None  # type: Any

    def init(self, key: Array, vocabulary: ModelVocabulary, dim: int) -> Params:
        """The starting parameters.

        Args:
          key: a JAX random key, from --seed.
          vocabulary: its `words`, and their `counts` [V].
          dim: the value of --dim.

        Returns:
          A pytree of `Table`s, which are trained by row, and of float arrays, which are dense.
        """
        raise JaxvecError(f"{type(self).__name__} needs a method init(self, key, vocabulary, dim).")

    def loss(self, params: Params, batch: Batch) -> Array:
        """One value for each center, [..., T]. The trainer leaves out padding, and sums.

        Args:
          params: as `init` made them. `table[ids]` looks rows up.
          batch: see `Batch`.
        """
        raise JaxvecError(f"{type(self).__name__} needs a method loss(self, params, batch).")

    def vectors(self, params: Params) -> Any:
        """The word vectors [V, d], from parameters in which the tables are plain arrays."""
        if (inputs := _named(params, "inputs")) is None:
            raise JaxvecError(
                f"{type(self).__name__} has no table 'inputs', which would be its word vectors. "
                "Name one so in `init`, or add a method vectors(self, params)."
            )
        return inputs

    def project(self, name: str, rows: Array) -> Array:
        """Constrains rows that have moved or merged, as to a ball.

        Args:
          name: of the table. That of a nested one has its keys joined by dots.
          rows: [n, ...]. Some may be zero, or may have been projected already.

        Returns:
          [n, ...] each row projected by itself. A second projection must change nothing.
        """
        return rows

    def setup(self, data: Dataset) -> Any:
        """Computes what is not trained, once for a run.

        Args:
          data: it has the `vocabulary`, and for counts the `Cooccurrence` as `source`.

        Returns:
          A pytree of arrays, which the other methods find in `self.constants`.
        """
        return None

    def prepare(self, batch: Batch) -> Batch:
        """The batch that `loss` gets, as `batch.replace(extra=...)`.

        Work that needs no parameters is faster here, and sees the whole batch on any number of
        devices. Each array that it adds must have the batch's first axis.
        """
        return batch

    def arrays(self, params: Params) -> dict[str, Any]:
        """More results to keep, by their names in a workdir. "contexts" are the context vectors."""
        inputs, outputs = _named(params, "inputs"), _named(params, "outputs")
        alike = np.shape(outputs)[1:] == np.shape(inputs)[1:] != ()
        return {"contexts": outputs} if alike else {}

    def start_from(self, params: Params, rows: np.ndarray, arrays: Mapping[str, Any]) -> None:
        """For --init_from: writes earlier `arrays` into these `rows` of the starting parameters.

        `arrays` has "vectors", and may have "contexts" and "biases", with a row for each of `rows`.
        """
        if self.vectors(params) is not (inputs := _named(params, "inputs")):
            raise JaxvecError("For --init_from, a model with its own `vectors` needs `start_from`.")
        inputs[rows] = arrays["vectors"]
        if "contexts" in arrays and (outputs := self.arrays(params).get("contexts")) is not None:
            outputs[rows] = arrays["contexts"]

    def step_sizes(self, data: Dataset, flags: Flags) -> StepSizes:
        """The usual sizes of its tiles, batches and rounds."""
        return automatic.step_sizes(data, flags)

    def automatic(self, data: Dataset, flags: Flags) -> dict[str, Any]:
        """Values for the flags that are still unset once the sizes are chosen, such as the rate."""
        return automatic.flags_for(data, flags)

    def migrate(self, tables: dict[str, TableState]) -> dict[str, TableState]:
        """A checkpoint's tables, if an earlier version of the model laid them out otherwise."""
        return tables

    @property
    def threaded(self) -> bool | None:
        return None

    @property
    def has_contexts(self) -> bool:
        return True

    def flag_defaults(self) -> dict[str, Any]:
        counted = {**HARMONIC_WINDOW, "epochs": 8, "optimizer": "adagrad"}
        return {**(counted if self.data == "cooccurrence" else {}), **super().flag_defaults()}

    def with_constants(self, constants: Any) -> Self:
        model = copy.copy(self)
        object.__setattr__(model, "constants", constants)
        return model


def _named(params: Params, name: str) -> Any:
    """An entry of a dict, or a field of a named tuple or a dataclass; None if there is none."""
    return params.get(name) if isinstance(params, Mapping) else getattr(params, name, None)
