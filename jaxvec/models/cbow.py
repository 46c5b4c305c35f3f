"""CBOW (Mikolov et al. 2013): the mean of a word's contexts predicts the word."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
from jax import Array

from jaxvec.config.options import option
from jaxvec.data.batches import Batch
from jaxvec.data.datasets import Dataset
from jaxvec.models import automatic
from jaxvec.models.automatic import Rates, StepSizes
from jaxvec.models.base import Flags
from jaxvec.models.parts import predicting
from jaxvec.models.parts.objective import Targets
from jaxvec.models.parts.predicting import Constants, bag_means, by_tile, undivided
from jaxvec.models.parts.word2vec import Word2vec
from jaxvec.training.params import Params

_RATES = {
    "negative": Rates(0.05, 0.42, 0.022, most=3),
    "hierarchical": Rates(0.04, 0.35, 0.013, most=3.3, long=880),
    "softmax": Rates(0.11, 0.5, 0.035, most=1.3),
}


@dataclass(frozen=True)
class Cbow(Word2vec):
    cbow_gradient: str = option(
        "undivided",
        "`undivided` gives each context word the whole gradient of the mean, as word2vec does.",
        choices=("undivided", "true"),
    )

    unused = (*Word2vec.unused, "halo")  # Its tiles always have one.
    takes_pairs = False

    def setup(self, data: Dataset) -> Constants:
        return Constants(self.objective_for(data, one_to_one=True), self.n_grams(data))

    def prepare(self, batch: Batch) -> Batch:
        """The window lies inside the non-linearity, so each center draws its radius."""
        bags = by_tile(batch.draw_pairs()).astype(jnp.float32)  # [n, T, C]
        targets = Targets(by_tile(batch.centers), bags.max(-1))
        return self.predicting(batch, targets, (bags, self.words(by_tile(batch.contexts), batch)))

    def hidden_vectors(self, params: Params, inputs: Any) -> Array:
        bags, words = inputs
        sums, sizes = self.word_sums(params, *words)
        sizes = jnp.maximum(bags.sum(-1, keepdims=True) if sizes is None else bags @ sizes, 1)
        means = bag_means(bags, sizes, sums)
        return undivided(means, sizes) if self.cbow_gradient == "undivided" else means

    def step_sizes(self, data: Dataset, flags: Flags) -> StepSizes:
        return self.with_subword_sizes(automatic.single_target_sizes(data, flags), data)

    def automatic(self, data: Dataset, flags: Flags) -> dict[str, Any]:
        rates = _RATES[self.objective]
        if self.subwords:  # Each n-gram learns from many words, so no run is that short.
            rates = rates._replace(most=min(2, rates.most))
        rate = predicting.undivided_rate(rates, data, flags)
        if self.cbow_gradient == "true":  # Each context then gets only its share.
            factor = 2.2 if automatic.optimizer_name(flags) == "sgd" else 1
            rate = automatic.rounded(predicting.mean_rate(rates, data, flags) * factor)
        draws = data.contexts_a_token  # A word meets the negatives of all whose context it is.
        if flags["parallel"] == "exact":  # Fewer words share them there, and so fewer will do.
            draws *= 0.75
        negatives = automatic.negatives_for(flags, draws, single_targets=True, multiple=8)
        return negatives | {"learning_rate": rate, "path_slots": automatic.path_slots(flags, True)}
