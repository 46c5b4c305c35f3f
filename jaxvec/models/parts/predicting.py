"""The base of the models that predict words from hidden vectors, under any objective."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from jaxvec import losses
from jaxvec.data import huffman
from jaxvec.data.batches import Batch
from jaxvec.data.datasets import Dataset
from jaxvec.models import automatic
from jaxvec.models.automatic import Rates
from jaxvec.models.base import Flags
from jaxvec.models.model import Model
from jaxvec.models.parts.hierarchical import Hierarchical
from jaxvec.models.parts.negative import NegativeSampling
from jaxvec.models.parts.objective import Objective, Targets
from jaxvec.models.parts.softmax import Softmax
from jaxvec.models.products import product
from jaxvec.training.params import Params, Table

# The rate times the contexts that one hidden vector moves at once, at most.
_MOST_SGD = {"negative": 1, "hierarchical": 0.8, "softmax": 1}
_USUAL_CONTEXTS = 10  # With more in a mean, AdaGrad and Adam need a lower rate too.


class Prepared(NamedTuple):
    """A batch's `extra`."""

    targets: Targets
    for_objective: Any
    inputs: Any  # Whatever the model makes its hidden vectors of.


class Constants(NamedTuple):
    objective: Objective
    more: Any = None  # The model's own.


@dataclass(frozen=True)
class Predicting(Model):
    """A subclass names its targets in `prepare`, and has a method `hidden_vectors`."""

    objective: str = "negative"
    textbook: bool = False
    negatives: int = 5
    shared_negatives: int | None = None
    path_slots: float | None = None
    parallel: str | None = None
    loss_function: Callable[..., Array] = losses.negative_sampling

    draws_negatives = True

    def hidden_vectors(self, params: Params, inputs: Any) -> Array:
        """[n, B, d] from the `inputs` that were given to `predicting`."""
        raise NotImplementedError

    def objective_for(self, data: Dataset, one_to_one: bool) -> Objective:
        counts = data.vocabulary.contexts.counts
        if self.objective == "negative":
            return NegativeSampling(len(counts), self.negatives, bool(self.shared_negatives))
        frequencies = (data.target_counts / data.target_counts.sum()).astype(np.float32)
        if self.objective == "softmax":
            return Softmax(frequencies)
        tree = huffman.tree(counts)
        return Hierarchical.of(tree, frequencies, self.path_slots, one_to_one, self.pooled)

    @property
    def pooled(self) -> bool:
        """Whether a batch's tiles may pool their slots. Not where devices share the tiles out."""
        return self.parallel != "exact"

    @property
    def threaded(self) -> bool | None:
        return True if self.objective == "softmax" else None

    @property
    def has_contexts(self) -> bool:
        return self.objective != "hierarchical"

    def tables(self, key: Array, dim: int, **rows: int) -> dict[str, Table]:
        """Tables of so many rows, uniform on ±0.5/√dim, and the objective's, which are zero."""
        generator, tables = numpy_generator(key), {}
        for name, size in rows.items():
            tables[name] = generator.random((size, dim), np.float32)
            tables[name] -= 0.5
            tables[name] *= dim**-0.5
        for name, size in self.constants.objective.sizes().items():
            tables[name] = np.zeros((size, dim), np.float32)
        return {name: Table(values) for name, values in tables.items() if len(values)}

    def predicting(self, batch: Batch, targets: Targets, inputs: Any) -> Batch:
        """The batch for `loss`, in which each hidden vector counts as a center."""
        for_objective = self.constants.objective.prepare(targets, batch, self.loss_function)
        extra = Prepared(targets, for_objective, inputs)
        return batch.replace(center_weights=targets.totals, extra=extra)

    def loss(self, params: Params, batch: Batch) -> Array:
        targets, prepared, inputs = batch.extra
        hidden = self.hidden_vectors(params, inputs)
        return self.constants.objective.loss(
            params, hidden, targets, prepared, batch, self.loss_function
        )


def numpy_generator(key: Array) -> np.random.Generator:
    """NumPy fills a large table with no compiling and no second copy."""
    return np.random.default_rng(int(np.asarray(jax.random.key_data(key))[-1]))


def by_tile(array: Array) -> Array:
    """From a batch's [groups, tiles of a group, ...] to [tiles, ...]."""
    return array.reshape(-1, *array.shape[2:])


def bag_means(bags: Array, sizes: Array, rows: Array) -> Array:
    """[n, B, d] the sum of the `rows` [n, I, d] in each of the `bags` [n, B, I], over its size."""
    return product(bags / sizes, rows)


def undivided(means: Array, sizes: Array) -> Array:
    """The same means, but each row in one gets its whole gradient, as in word2vec.c."""
    fixed = jax.lax.stop_gradient(means)
    return fixed + sizes * (means - fixed)


def mean_rate(rates: Rates, data: Dataset, flags: Flags) -> float:
    """For a hidden vector that is a mean, before any bound.

    AdaGrad's steps shrink as its sums grow, which there nearly makes up for a longer run.
    """
    power = 0.3 if automatic.optimizer_name(flags) == "adagrad" else 1
    return rates.of(flags) * rates.shortness(data, flags) ** power


def undivided_rate(rates: Rates, data: Dataset, flags: Flags) -> float:
    """`mean_rate`, where all of a token's contexts move by the whole gradient at once."""
    rate, contexts = mean_rate(rates, data, flags), data.contexts_a_token
    if automatic.optimizer_name(flags) == "sgd":
        return automatic.rounded(
            min(rate, _MOST_SGD[flags.get("objective", "negative")] / contexts)
        )
    return automatic.rounded(rate * min(1, math.sqrt(_USUAL_CONTEXTS / contexts)))
