"""Tagging: a window of words, one hidden layer and a CRF (Collobert et al. 2011).

A gap between two sentences has a label of its own, which nothing else may take. So a packed row is
one chain, and the transitions from and to that label score how a sentence starts and ends.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from jax import Array

from jaxvec.data.randomness import dropout
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes import crf, entities, rows, words
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.downstream.probes.words import Embedder, Inputs, Words
from jaxvec.models.products import dense
from jaxvec.vectors.space import Vectors

_ROWS = 8
_NEVER = -1e4


class Tagger(nn.Module):
    embedder: Embedder
    window: int
    hidden: int
    labels: int
    rate: float  # Of dropout.

    @nn.compact
    def potentials(self, inputs: Inputs, gaps: Array, key: Array | None) -> tuple[Array, Array]:
        own = dropout(self.embedder(inputs, min(0.8, 2 * self.rate), key), self.rate / 2, key, 0)
        around = [jnp.roll(own, shift, 1) for shift in range(-self.window, self.window + 1)]
        hidden = jnp.concatenate(around, -1)
        if self.hidden:
            hidden = dropout(nn.relu(dense(self.hidden, "hidden")(hidden)), self.rate, key, 1)
        scores = jnp.where(gaps[..., None], _NEVER, dense(self.labels, "emissions")(hidden))
        emissions = jnp.concatenate([scores, jnp.where(gaps, 0, _NEVER)[..., None]], -1)
        # Transitions have farther to go than weights, in as many steps.
        shape = self.labels + 1, self.labels + 1
        return emissions.swapaxes(0, 1), 5 * self.param("transitions", nn.initializers.zeros, shape)

    def __call__(self, batch: tuple[Inputs, Array], key: Array) -> Array:
        inputs, labels = batch
        potentials = self.potentials(inputs, labels == self.labels, key)
        losses = crf.log_partition(*potentials) - crf.path_score(*potentials, labels.T)
        return losses.sum() / labels.size


@functools.partial(jax.jit, static_argnums=0)
def _best(network: Tagger, weights: Any, inputs: Inputs, gaps: Array) -> Array:
    return crf.viterbi(*network.apply(weights, inputs, gaps, None, method="potentials")).T


class Tagging(NamedTuple):
    options: ProbeOptions
    facts: dict[str, Any]

    @classmethod
    def of(cls, options: ProbeOptions, vectors: Vectors, train: Sequence[Sentence]) -> "Tagging":
        facts = words.collect_facts(vectors, train, False, options.fine_tune)
        return cls(options, facts | {"labels": sorted({*_gold(options, train)})})

    @property
    def network(self) -> Tagger:
        options, labels = self.options, len(self.facts["labels"])
        return Tagger(
            Embedder.of(self.facts), options.window, options.hidden, labels, options.dropout
        )

    def rows_used(self, vectors: Vectors, sentences: Sequence[Sentence]) -> np.ndarray:
        return words.rows_of(vectors, words.distinct(sentences))

    def inputs(self, vectors: Vectors, sentences: Sequence[Sentence]) -> Words:
        return Words.of(self.facts, vectors, sentences)

    def targets(self, train: Sequence[Sentence]) -> np.ndarray:
        names = self.facts["labels"]
        return np.append(np.searchsorted(names, _gold(self.options, train)), len(names))

    def batches(self, own: Words, labels: np.ndarray, generator: np.random.Generator) -> Iterator:
        for places in rows.for_training(own.starts, self.options.window or 1, _ROWS, generator):
            yield own.at(places), labels[places].astype(np.int32)

    def predict(self, weights: Any, own: Words, sentences: Sequence[Sentence]) -> list[Sentence]:
        best = np.zeros(len(own.ids), int)
        for places in rows.for_reading(own.starts, self.options.window or 1):
            best[places] = _best(self.network, weights, own.at(places), places < 0)
        names = np.array(self.facts["labels"], object).take(best, mode="clip")
        found = zip(sentences, own.split(names), strict=True)
        if self.options.task == "pos":
            return [sentence._replace(tags=tags) for sentence, tags in found]
        return [sentence._replace(labels=entities.as_bio(tags)) for sentence, tags in found]


def _gold(options: ProbeOptions, sentences: Sequence[Sentence]) -> list[str]:
    """Entities are learned as BIOES, in which their last words have labels of their own."""
    pos = options.task == "pos"
    own = (each.tags if pos else entities.as_bioes(each.labels or ()) for each in sentences)
    return [label for labels in own for label in labels or ()]
