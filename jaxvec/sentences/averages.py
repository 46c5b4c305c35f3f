"""Averaged word vectors: plain, weighted by IDF, or SIF (Arora, Liang and Ma 2017)."""

from typing import Any

import numpy as np
from scipy.sparse import diags_array

from jaxvec.errors import JaxvecError
from jaxvec.sentences import weights
from jaxvec.sentences.reading import Reader
from jaxvec.text.lines import Lines


def encode(reader: Reader, text: Lines, encoder: str) -> Any:
    vectors, fitted, rows = reader.vectors, weights.fitted_counts(reader), reader.rows(text)
    table, known = vectors.with_unseen(text.words, rows)
    weight = np.ones(len(vectors))
    if encoder == "tfidf_mean":
        weight = weights.idf(reader, fitted)
    elif encoder == "sif":
        if vectors.sparse:
            raise JaxvecError("--encoder=sif needs dense vectors. Use tfidf_mean for sparse ones.")
        shares = weights.frequencies(reader, fitted)
        weight = reader.options.sif_a / (reader.options.sif_a + shares)
    # An unseen word is as rare as any.
    own = np.float32(np.where(rows >= 0, weight[rows], weight.max()) * known)
    counts = text.counts()
    totals = counts @ (np.float32(known) if encoder == "sif" else own)
    means = diags_array(1 / np.where(totals > 0, totals, 1)) @ counts @ diags_array(own) @ table
    if encoder != "sif":
        return means
    common = _common(vectors.matrix, weight, shares, fitted)
    return means - np.einsum("nd,d->n", means, common)[:, None] * common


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
