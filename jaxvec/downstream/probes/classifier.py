"""Classification: logistic regression, or one hidden layer, on any sentence encoder."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
import optax
from flax import linen as nn
from jax import Array
from scipy.sparse import csr_array

from jaxvec.config.tools import EncodeOptions
from jaxvec.data.randomness import dropout
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream import sentences as encoders
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.downstream.sentences import averages
from jaxvec.downstream.sentences.reading import Reader
from jaxvec.errors import JaxvecError
from jaxvec.vectors.space import Vectors

_BATCH = 64


class Encoded(NamedTuple):
    dense: np.ndarray  # [n, d], standardised; d is 0 under a sparse encoder
    bags: csr_array  # [n, terms] a sparse encoder's values, or the weights of fine-tuned words
    covered: tuple[int, int]

    def at(self, rows: np.ndarray) -> tuple:
        """The entries of the bags are padded to a power of four, so that few sizes are compiled."""
        bags = self.bags[rows].tocoo()
        size = self.bags.shape[1] and 4 ** max(5, -(-bags.nnz.bit_length() // 2))
        entries = bags.data.astype(np.float32), *(np.int32(each) for each in bags.coords)
        return self.dense[rows], *(np.pad(each, (0, size - bags.nnz)) for each in entries)


class Classifier(nn.Module):
    terms: int
    hidden: int
    labels: int
    rate: float  # Of dropout.

    @nn.compact
    def scores(self, inputs: tuple, key: Array | None) -> Array:
        dense, values, rows, terms = inputs
        size = self.hidden or self.labels

        def bags(width: int) -> Array:
            table = nn.Embed(self.terms, width, embedding_init=nn.initializers.zeros, name="terms")
            weights = dropout(values, self.rate, key, 0)[:, None]
            return jax.ops.segment_sum(weights * table(terms), rows, len(dense))

        if dense.shape[1]:
            result = nn.Dense(size)(dense + bags(dense.shape[1]) if self.terms else dense)
        else:
            result = bags(size) + self.param("bias", nn.initializers.normal(0.01), size)
        if not self.hidden:
            return result
        return nn.Dense(self.labels, name="classes")(dropout(nn.relu(result), self.rate, key, 1))

    def __call__(self, batch: tuple[tuple, Array], key: Array) -> Array:
        scores = self.scores(batch[0], key)
        return optax.softmax_cross_entropy_with_integer_labels(scores, batch[1]).mean()


@functools.partial(jax.jit, static_argnums=0)
def _best(network: Classifier, weights: Any, inputs: tuple) -> Array:
    return network.apply(weights, inputs, None, method="scores").argmax(-1)  # type: ignore[union-attr]


class Classifying(NamedTuple):
    options: ProbeOptions
    facts: dict[str, Any]

    @classmethod
    def of(
        cls, options: ProbeOptions, vectors: Vectors, train: Sequence[Sentence]
    ) -> "Classifying":
        labels = sorted({label for each in train for label in each.labels or ()})
        if len(labels) < 2:
            raise JaxvecError(f"--train has only the class {labels[0]!r:.60}. It needs two.")
        dense, bags = _encoded(options, vectors, train)
        facts = {"labels": labels, "terms": np.unique(bags.indices).tolist()}
        if not dense.any() and not bags.nnz:
            raise JaxvecError("No word of --train has a vector.")
        scale = np.where(dense.std(0) > 1e-12, dense.std(0), 1)
        return cls(options, facts | {"mean": dense.mean(0).tolist(), "scale": scale.tolist()})

    @property
    def network(self) -> Classifier:
        terms, labels = (len(self.facts[name]) for name in ("terms", "labels"))
        return Classifier(terms, self.options.hidden, labels, self.options.dropout)

    def rows_used(self, vectors: Vectors, sentences: Sequence[Sentence]) -> np.ndarray:
        reader = Reader(vectors, self.options)
        return reader.rows(reader.lines([each.words for each in sentences]))

    def inputs(self, vectors: Vectors, sentences: Sequence[Sentence]) -> Encoded:
        dense, bags = _encoded(self.options, vectors, sentences)
        covered = int((dense.any(1) | (np.diff(bags.indptr) > 0)).sum()), len(dense)
        dense = ((dense - self.facts["mean"]) / self.facts["scale"]).astype(np.float32)
        return Encoded(dense, bags[:, self.facts["terms"]], covered)

    def targets(self, train: Sequence[Sentence]) -> np.ndarray:
        labels = [label for each in train for label in each.labels or ()]
        return np.searchsorted(self.facts["labels"], labels).astype(np.int32)

    def batches(self, own: Encoded, labels: np.ndarray, generator: np.random.Generator) -> Iterator:
        for rows in _filled(generator.permutation(len(labels)), _BATCH):
            yield own.at(rows), labels[rows]

    def predict(self, weights: Any, own: Encoded, sentences: Sequence[Sentence]) -> list[Sentence]:
        parts = _filled(np.arange(len(sentences)), 16 * _BATCH)
        best = np.ravel([_best(self.network, weights, own.at(rows)) for rows in parts])
        names = self.facts["labels"]
        return [s._replace(labels=[names[n]]) for s, n in zip(sentences, best, strict=False)]


def _filled(rows: np.ndarray, size: int) -> np.ndarray:
    """As batches, of which the last starts over."""
    return np.resize(rows, (-(-len(rows) // size), size))


def _encoded(
    options: ProbeOptions, vectors: Vectors, sentences: Sequence[Sentence]
) -> tuple[np.ndarray, csr_array]:
    texts = [each.words for each in sentences]
    encoded = encoders.encode(vectors, texts, **EncodeOptions.within(options))
    if not isinstance(encoded, np.ndarray):
        return np.zeros((len(texts), 0), np.float32), csr_array(encoded)
    if not options.fine_tune:
        return encoded, csr_array((len(texts), 0))
    reader = Reader(vectors, options)
    return encoded, averages.by_row(reader, reader.lines(texts), str(options.encoder))
