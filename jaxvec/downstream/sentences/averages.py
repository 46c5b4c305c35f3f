"""Averaged word vectors: plain, weighted by IDF, or SIF (Arora, Liang and Ma 2017)."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from jaxvec.data.text.lines import Lines
from jaxvec.downstream.sentences import weights
from jaxvec.downstream.sentences.reading import Reader
from jaxvec.errors import JaxvecError


def encode(reader: Reader, text: Lines, encoder: str) -> Any:
    vectors, fitted, rows = reader.vectors, weights.fitted_counts(reader), reader.rows(text)
    table, known = vectors.with_unseen(text.words, rows)
    weight = _weight(reader, fitted, encoder)
    means = _shares(text, weight, rows, known, encoder) @ table
    if encoder != "sif":
        return means
    common = _common(vectors.matrix, weight, weights.frequencies(reader, fitted), fitted)
    return means - np.einsum("nd,d->n", means, common)[:, None] * common


def by_row(reader: Reader, text: Lines, encoder: str) -> csr_array:
    """[lines, V] how much of each word's vector is in each line's."""
    text, weight = reader.known(text), _weight(reader, weights.fitted_counts(reader), encoder)
    rows = np.arange(len(weight))
    return _shares(text, weight, rows, rows >= 0, encoder)


def _weight(reader: Reader, fitted: Any, encoder: str) -> np.ndarray:
    if encoder != "sif":
        return (
            weights.idf(reader, fitted) if encoder == "tfidf_mean" else np.ones(len(reader.vectors))
        )
    if reader.vectors.sparse:
        raise JaxvecError("--encoder=sif needs dense vectors. Use tfidf_mean for sparse ones.")
    return reader.options.sif_a / (reader.options.sif_a + weights.frequencies(reader, fitted))


def _shares(
    text: Lines, weight: np.ndarray, rows: np.ndarray, known: np.ndarray, encoder: str
) -> csr_array:
    """[lines, words]. An unseen word is as rare as any."""
    own, counts = np.float32(np.where(rows >= 0, weight[rows], weight.max()) * known), text.counts()
    totals = counts @ (np.float32(known) if encoder == "sif" else own)
    return diags_array(1 / np.where(totals > 0, totals, 1)) @ counts @ diags_array(own)


def _common(matrix: np.ndarray, weight: np.ndarray, shares: np.ndarray, fitted: Any) -> np.ndarray:
    """The first singular vector of the sentences in --fit_on, or else the expected sentence.

    The two nearly agree, and the second needs no text.
    """
    if fitted is None:
        common = np.float32(weight * shares) @ matrix
    else:
        sentences = fitted @ diags_array(weight) @ matrix / fitted.sum(1).clip(1)[:, None]
        common = np.linalg.eigh(sentences.T @ sentences)[1][:, -1]
    return (common / (np.linalg.norm(common) or 1)).astype(np.float32)
