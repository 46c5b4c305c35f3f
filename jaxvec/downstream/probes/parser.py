"""Dependency parsing: a bidirectional GRU and biaffine arc scores (Dozat and Manning 2017).

A word that is its own head is the root.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen as nn
from jax import Array

from jaxvec.data.randomness import dropout
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes import rows, trees, words
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.downstream.probes.words import Embedder, Inputs, Words
from jaxvec.models.parts.gru import Gru
from jaxvec.models.products import dense, scores
from jaxvec.vectors.space import Vectors

_ROWS = 12
_LAYERS = 2
_FARTHEST = 12  # Arcs of this length or more share a bias.
_ROOT = "root"


class Parser(nn.Module):
    embedder: Embedder
    hidden: int
    labels: int
    rate: float  # Of dropout.

    @nn.compact
    def states(self, inputs: Inputs, gaps: Array, key: Array | None) -> tuple[Array, Array]:
        """[n, L, L] the score of each head for each word, and [n, L, 2h] the words' states."""
        states, kept = self.embedder(inputs, self.rate, key).swapaxes(0, 1), ~gaps.T
        start = jnp.zeros((len(gaps), self.hidden))
        for layer in range(_LAYERS):
            states = dropout(states, self.rate, key, layer)
            ahead = Gru(self.hidden, name=f"ahead{layer}")(states, start, kept=kept)
            back = Gru(self.hidden, name=f"back{layer}")(states[::-1], start, kept=kept[::-1])
            states = jnp.concatenate([ahead, back[::-1]], -1)
        states = dropout(states.swapaxes(0, 1), self.rate, key, _LAYERS)
        dependent, head = jnp.split(nn.leaky_relu(dense(2 * self.hidden, "roles")(states)), 2, -1)
        arcs = scores(dense(self.hidden, "biaffine")(dependent), head)
        places = jnp.arange(gaps.shape[1])
        distances = (places - places[:, None]).clip(-_FARTHEST, _FARTHEST) + _FARTHEST
        arcs += 5 * self.param("distances", nn.initializers.zeros, 2 * _FARTHEST + 1)[distances]
        arcs += dense(1, "root")(dependent) * (places == places[:, None])
        sentences = jnp.where(gaps, -1, gaps.cumsum(1))
        arcs = jnp.where(sentences[:, :, None] == sentences[:, None], arcs, -1e9)
        return arcs, dense(2 * self.hidden, "for_labels")(states)

    def setup(self) -> None:
        self.relation = nn.Dense(self.labels)

    def relations(self, states: Array, heads: Array) -> Array:
        """[n, L, labels] the scores of the relations to `heads`, which are places in the row."""
        dependent, head = jnp.split(states, 2, -1)
        return self.relation(nn.relu(dependent + jnp.take_along_axis(head, heads[..., None], 1)))

    def __call__(self, batch: tuple[Inputs, Array, Array], key: Array) -> Array:
        """A head of -1 lies outside the row, and a label of -1 marks a gap."""
        inputs, heads, labels = batch
        arcs, states = self.states(inputs, labels < 0, key)
        entropy, known = optax.softmax_cross_entropy_with_integer_labels, heads.clip(0)
        losses = entropy(arcs, known) + entropy(self.relations(states, known), labels.clip(0))
        return jnp.where(heads >= 0, losses, 0).mean()


@functools.partial(jax.jit, static_argnums=(0, 1))
def _run(network: Parser, method: str, weights: Any, *arguments: Any) -> Any:
    return network.apply(weights, *arguments, method=method)


class Parsing(NamedTuple):
    options: ProbeOptions
    facts: dict[str, Any]

    @classmethod
    def of(cls, options: ProbeOptions, vectors: Vectors, train: Sequence[Sentence]) -> "Parsing":
        facts = words.collect_facts(vectors, train, options.tags, options.fine_tune)
        labels = {label for each in train for label in each.relations or ()}
        return cls(options, facts | {"labels": sorted(labels | {_ROOT, "dep"})})

    @property
    def network(self) -> Parser:
        options, labels = self.options, len(self.facts["labels"])
        return Parser(Embedder.of(self.facts), options.hidden, labels, options.dropout)

    def rows_used(self, vectors: Vectors, sentences: Sequence[Sentence]) -> np.ndarray:
        return words.rows_of(vectors, words.distinct(sentences))

    def inputs(self, vectors: Vectors, sentences: Sequence[Sentence]) -> Words:
        return Words.of(self.facts, vectors, sentences)

    def targets(self, train: Sequence[Sentence]) -> tuple[np.ndarray, np.ndarray]:
        """How far away each word's head is, and its label."""
        reach = [h and h - n for each in train for n, h in enumerate(each.heads or (), 1)]
        labels = [label for each in train for label in each.relations or ()]
        return np.append(reach, 0), np.append(np.searchsorted(self.facts["labels"], labels), -1)

    def batches(self, own: Words, targets: Any, generator: np.random.Generator) -> Iterator:
        for places in rows.for_training(own.starts, 1, _ROWS, generator):
            reach, labels = (each[places].astype(np.int32) for each in targets)
            heads = (np.arange(rows.WIDTH, dtype=np.int32) + reach).clip(0, rows.WIDTH - 1)
            parts = np.where(places < 0, -1, (places < 0).cumsum(1))
            held = (places >= 0) & (np.take_along_axis(parts, heads, 1) == parts)
            yield own.at(places), np.where(held, heads, -1), labels

    def predict(self, weights: Any, own: Words, sentences: Sequence[Sentence]) -> list[Sentence]:
        names = np.array(self.facts["labels"], object)
        heads, labels = np.zeros((2, len(own.ids)), int)
        for places in rows.for_reading(own.starts, 1):
            arcs, states = _run(self.network, "states", weights, own.at(places), places < 0, None)
            arcs, in_row = np.asarray(arcs), np.zeros_like(places)
            edges = np.argwhere(np.diff(places >= 0)) + [0, 1]
            for (row, start), (_, end) in zip(edges[::2], edges[1::2], strict=True):
                tree = trees.best_tree(arcs[row, start:end, start:end])
                heads[places[row, start:end]] = tree
                in_row[row, start:end] = np.where(tree, start + tree - 1, np.arange(start, end))
            scored = np.array(_run(self.network, "relations", weights, states, in_row))
            scored[..., names == _ROOT] = np.where(heads[places], -np.inf, np.inf)[..., None]
            labels[places] = scored.argmax(-1)
        found = zip(sentences, own.split(heads), own.split(names[labels]), strict=True)
        return [each._replace(heads=tree, relations=named) for each, tree, named in found]
