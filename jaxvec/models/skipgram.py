"""Skip-gram (Mikolov et al. 2013): each word predicts its contexts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from jax import Array

from jaxvec.data.batches import Batch
from jaxvec.data.datasets import Dataset
from jaxvec.models import automatic
from jaxvec.models.automatic import Rates, StepSizes
from jaxvec.models.base import Flags
from jaxvec.models.parts.objective import Targets
from jaxvec.models.parts.predicting import Constants, by_tile, undivided
from jaxvec.models.parts.word2vec import Word2vec
from jaxvec.training.params import Params

_RATES = {
    "negative": automatic.PAIR_RATES,
    "hierarchical": Rates(0.035, 0.35, 0.019, most=3),
    "softmax": Rates(0.06, 0.55, 0.035, most=1.3),
}


@dataclass(frozen=True)
class SkipGram(Word2vec):
    """The hidden vector is the center's row, or with subwords its mean with its n-grams' rows."""

    def setup(self, data: Dataset) -> Constants:
        return Constants(self.objective_for(data, data.given_pairs), self.n_grams(data))

    def prepare(self, batch: Batch) -> Batch:
        if batch.weights.shape[-2:] == (1, 1):  # Given pairs, of which a group is scored together.
            targets = Targets(batch.contexts[..., 0], batch.weights[..., 0, 0])
            return self.predicting(batch, targets, self.words(batch.centers[..., 0], batch))
        targets = Targets(by_tile(batch.contexts), by_tile(batch.weights))
        if batch.centers.shape[-1] == 1:  # A lone center is no context, so it needs no negatives.
            others = np.flatnonzero(batch.shared.offsets)
            targets = Targets(*(each[..., others] for each in targets))
        return self.predicting(batch, targets, self.words(by_tile(batch.centers), batch))

    def hidden_vectors(self, params: Params, inputs: Any) -> Array:
        sums, sizes = self.word_sums(params, *inputs)
        return sums if sizes is None else undivided(sums / sizes, sizes)

    def step_sizes(self, data: Dataset, flags: Flags) -> StepSizes:
        return self.with_subword_sizes(super().step_sizes(data, flags), data)

    def automatic(self, data: Dataset, flags: Flags) -> dict[str, Any]:
        rates = _RATES[self.objective]
        if self.subwords:  # Each n-gram learns from many words, so no run is that short.
            plain = automatic.optimizer_name(flags) == "sgd"
            rates = rates._replace(most=1 if plain else min(2, rates.most))
        rate = automatic.pair_rate(rates, data, flags, damped=self.subwords)
        return super().automatic(data, flags) | {"learning_rate": rate}
