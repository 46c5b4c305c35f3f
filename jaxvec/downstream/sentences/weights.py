"""How common each word is: in the text of --fit_on, in the run's corpus, or else by its rank."""

from typing import Any

import numpy as np

from jaxvec.downstream.sentences.reading import Reader
from jaxvec.errors import JaxvecError

_SENTENCE = 20  # Tokens, where a document frequency has to be estimated.


def fitted_counts(reader: Reader, ngrams: int = 1) -> Any:
    """[lines, V] of the text in --fit_on, or None."""
    if not reader.options.fit_on:
        return None
    counts = reader.known(reader.lines(reader.options.fit_on).with_ngrams(ngrams)).counts()
    if not counts.nnz:
        raise JaxvecError(f"--fit_on={reader.options.fit_on} has no word of the vocabulary.")
    return counts


def frequencies(reader: Reader, fitted: Any) -> np.ndarray:
    """[V]. Vector files list frequent words first, so Zipf's law stands in for their counts."""
    counts = reader.stored("counts") if fitted is None else fitted.sum(0, np.float64)
    counts = 1 / np.arange(1, len(reader.vectors) + 1) if counts is None else counts
    return counts / counts.sum()


def idf(reader: Reader, fitted: Any) -> np.ndarray:
    """[V] scikit-learn's, or what it would be if words fell into sentences at random."""
    if fitted is not None:
        from sklearn.feature_extraction.text import TfidfTransformer

        return TfidfTransformer().fit(fitted).idf_
    if (stored := reader.stored("idf")) is not None:
        return stored
    shares = frequencies(reader, None)
    return 1 - np.log(-np.expm1(-_SENTENCE * shares.clip(shares[shares > 0].min())))
