"""Skip-thought's encoder, on sentences of any length, with its vocabulary expansion."""

import functools

import jax
import numpy as np
from jax import Array

from jaxvec.data.text.lines import Lines
from jaxvec.downstream.sentences.reading import Reader
from jaxvec.errors import JaxvecError
from jaxvec.models.skip_thought import Network
from jaxvec.vectors import stored

_SENTENCES, _WORDS = 128, 8  # Of one compiled call.


def encode(reader: Reader, text: Lines, encoder: str) -> np.ndarray:
    trained = reader.vectors.trained
    assert trained
    network = Network(trained.options["hidden"], trained.options["dim"])
    weights, rows = jax.jit(network.unpacked)(trained.array("network")), reader.rows(text)
    table, known = reader.vectors.matrix[reader.or_unknown(rows)], rows >= 0
    if reader.options.expand_from:
        expanded, found = _expanded(reader, text)
        table[found & ~known] = expanded[found & ~known]
        known |= found
    # Unknown words are read as in training, but alone they say nothing.
    usable = text.only(known[text.ids]).lengths > 0
    text = text.only((known | (reader.or_unknown(rows) >= 0))[text.ids])
    lengths = text.lengths * usable
    thoughts = np.zeros((len(lengths), network.size), np.float32)
    order = np.argsort(-lengths, kind="stable")[: usable.sum()]
    for first in range(0, len(order), _SENTENCES):
        batch = np.resize(order[first : first + _SENTENCES], _SENTENCES)
        state = np.zeros((_SENTENCES, network.size), np.float32)
        for done in range(0, lengths[batch[0]], _WORDS):
            ids = text.ids.take(text.starts[batch, None] + done + np.arange(_WORDS), mode="clip")
            state = _read(network, weights, table[ids], np.int32(lengths[batch] - done), state)
        thoughts[batch] = state
    return thoughts


@functools.partial(jax.jit, static_argnums=0)
def _read(network: Network, weights: dict, words: Array, lengths: Array, state: Array) -> Array:
    return network.apply(weights, words, lengths, state, method="encode")  # type: ignore[return-value]


def _expanded(reader: Reader, text: Lines) -> tuple[np.ndarray, np.ndarray]:
    """Section 2.2 of the paper: other word vectors, through their least-squares map onto ours.

    Gives [words, d] vectors for the words of the text, and which of them have one.
    """
    other = Reader(stored.load(str(reader.options.expand_from)), reader.options)
    ours, theirs = reader.vectors, other.vectors
    shared = other.rows(text._replace(words=ours.words))
    if theirs.sparse or (shared >= 0).sum() < theirs.matrix.shape[1]:
        raise JaxvecError(
            "--expand_from needs dense vectors that share at least as many words with this run "
            f"as they have dimensions. They share {(shared >= 0).sum():,}."
        )
    mapping = np.linalg.lstsq(theirs.matrix[shared[shared >= 0]], ours.matrix[shared >= 0])[0]
    table, found = theirs.with_unseen(text.words, other.rows(text))
    return table @ mapping, found
