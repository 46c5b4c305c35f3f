"""The sparse encoders: word ids, one-hot, bag of words and TF-IDF."""

import numpy as np
from scipy.sparse import csr_array

from jaxvec.data.text.lines import Lines
from jaxvec.downstream.sentences import weights
from jaxvec.downstream.sentences.reading import Reader


def encode(reader: Reader, text: Lines, encoder: str) -> csr_array:
    if encoder == "ids":  # 1 + each token's row, so that 0 is an unknown word or the end.
        rows, shape = reader.rows(text), (len(text.lengths), max(1, text.lengths.max(initial=0)))
        ids = csr_array(((1 + rows).astype(np.int32)[text.ids], text.positions, text.starts), shape)
        ids.eliminate_zeros()
        return ids
    trained = reader.vectors.trained
    ngrams = trained.options.get("ngrams", 1) if trained else 1
    counts = reader.known(text.with_ngrams(ngrams)).counts()
    if encoder == "tfidf" and counts.nnz:
        from sklearn.feature_extraction.text import TfidfTransformer

        transformer = TfidfTransformer()
        transformer.idf_ = weights.idf(reader, weights.fitted_counts(reader, ngrams))
        return csr_array(transformer.transform(counts, copy=False))
    return counts.sign() if encoder == "one_hot" else counts
