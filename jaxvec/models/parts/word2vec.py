"""What the two word2vec models share: a table of input vectors, with or without subwords."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from jax import Array

from jaxvec.config.options import option
from jaxvec.data.batches import Batch
from jaxvec.data.datasets import Dataset, ModelVocabulary
from jaxvec.data.randomness import fold_in
from jaxvec.data.text.ngrams import buckets_of
from jaxvec.errors import JaxvecError
from jaxvec.models.automatic import StepSizes
from jaxvec.models.parts.predicting import Predicting
from jaxvec.models.parts.subwords import Bags, Grams, Subwords
from jaxvec.training.params import Params

_SUBWORDS = {"subwords": (True,)}
_SUBWORD_BATCH = 128  # A token then moves some twenty rows.


@dataclass(frozen=True)
class Word2vec(Predicting):
    subwords: bool = option(False, "Add character n-grams, as fastText does.")
    min_n: int = option(3, "The shortest n-gram.", low=1, high=16, only=_SUBWORDS)
    max_n: int = option(6, "The longest n-gram.", low=1, high=16, only=_SUBWORDS)
    buckets: int = option(
        2_000_000, "N-grams are hashed into this many.", low=1, high=10**8, only=_SUBWORDS
    )

    only = {"init_from": {"subwords": (False,)}}
    unused: ClassVar[tuple[str, ...]] = ("dense_optimizer", "dense_learning_rate")
    ignores_zero_columns = True

    def __post_init__(self) -> None:
        if self.min_n > self.max_n:
            raise JaxvecError(f"--min_n={self.min_n} is above --max_n={self.max_n}.")

    def n_grams(self, data: Dataset) -> Subwords | None:
        if not self.subwords:
            return None
        hashed = buckets_of(data.vocabulary.words, self.min_n, self.max_n, self.buckets)
        if not hashed.nnz:
            raise JaxvecError(f"No word is long enough for --min_n={self.min_n}. Lower it.")
        kept = data.kept_counts
        return Subwords.of(Grams.of(hashed, kept), kept / kept.sum(), self.pooled, self.textbook)

    def init(self, key: Array, vocabulary: ModelVocabulary, dim: int) -> Params:
        grams = len(self.constants.more.row_weights) if self.subwords else 0
        return self.tables(key, dim, inputs=len(vocabulary.words), subwords=grams)

    def words(self, ids: Array, batch: Batch) -> tuple[Array, Bags | None]:
        """For `prepare`: input words [n, I], with their n-grams if there are subwords."""
        return ids, self.constants.more.bags(ids, fold_in(batch.seed, 2)) if self.subwords else None

    def word_sums(self, params: Params, ids: Array, grams: Bags | None) -> tuple[Array, Any]:
        """The summed rows [n, I, d] of `words`, and how many each has; None if just its own."""
        if grams is None:
            return params["inputs"][ids], None
        return grams.sums(params["inputs"][ids], params["subwords"][grams.rows])

    def vectors(self, params: Params) -> np.ndarray:
        if not self.subwords:
            return params["inputs"]
        return self.constants.more.means(params["inputs"], params["subwords"])

    def arrays(self, params: Params) -> dict[str, Any]:
        if not self.subwords:
            return super().arrays(params)
        grams = self.constants.more
        own = {"subwords": grams.of_buckets(params["subwords"]), "buckets": grams.buckets}
        return super().arrays(params) | own

    def with_subword_sizes(self, sizes: StepSizes, data: Dataset) -> StepSizes:
        if not self.subwords:
            return sizes
        replicas = sizes.replicas._replace(
            batch=min(sizes.replicas.batch, max(sizes.replicas.tile, _SUBWORD_BATCH))
        )
        grams = min(self.buckets, 3 * len(data.vocabulary.words))  # A word brings about three rows.
        return sizes._replace(replicas=replicas, more_rows=grams)
