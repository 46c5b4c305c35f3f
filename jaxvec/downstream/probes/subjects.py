"""The vectors that a probe is given: the user's in a form that it can take, or random ones."""

import dataclasses

import numpy as np
from scipy.sparse import csr_array

from jaxvec.downstream import sentences
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.errors import JaxvecError
from jaxvec.vectors.space import Vectors

_SKETCH = 300  # The dimension that stands in for that of sparse vectors.
_MOST_SKETCHED = 2_000_000


def usable(vectors: Vectors, options: ProbeOptions) -> tuple[Vectors, ProbeOptions]:
    """Names the encoder, and makes sparse vectors dense unless only their words matter."""
    if not isinstance(vectors, Vectors):
        raise JaxvecError("Give Vectors to probe. jaxvec.load opens a path.")
    if options.task == "classify":
        encoder = sentences.choose_encoder(vectors, options)
        if encoder == "ids" or (options.fine_tune and encoder not in sentences.AVERAGES):
            flag = "--fine_tune" if options.fine_tune else "A classifier"
            raise JaxvecError(f"{flag} cannot use --encoder={encoder}. Choose another, as `mean`.")
        options = dataclasses.replace(options, encoder=encoder)
    if vectors.sparse and options.encoder in (None, *sentences.AVERAGES):
        vectors = _with_matrix(vectors, _sketched(vectors.matrix))
    return vectors, options


def randomised(
    vectors: Vectors, options: ProbeOptions, rows: np.ndarray, seed: int
) -> tuple[Vectors, ProbeOptions]:
    """The same words with Gaussian vectors, at these `rows` only: other pages are never touched.

    An encoder that is no average of word vectors gives way to their mean.
    """
    rows = np.unique(rows[rows >= 0])
    matrix = np.zeros((len(vectors), _SKETCH if vectors.sparse else vectors.matrix.shape[1]), "f4")
    matrix[rows] = np.random.default_rng(seed).standard_normal(matrix[rows].shape, np.float32)
    if options.encoder not in (None, *sentences.AVERAGES):
        options = dataclasses.replace(options, encoder="mean", fit_on=None, expand_from=None)
    return _with_matrix(vectors, matrix), options


def _with_matrix(vectors: Vectors, matrix: np.ndarray) -> Vectors:
    trained = vectors.trained and vectors.trained.of_text()
    return Vectors.unchecked(vectors.words, matrix, vectors.tokenizer, trained)


def _sketched(matrix: csr_array) -> np.ndarray:
    """A count sketch, which keeps inner products in expectation.

    Saved probes depend on these draws, and NumPy promises that RandomState's never change.
    """
    if matrix.shape[0] > _MOST_SKETCHED:
        raise JaxvecError(f"A probe takes {_MOST_SKETCHED:,} sparse vectors at most. Use --limit.")
    width = matrix.shape[1]
    columns, signs = np.divmod(np.random.RandomState(0).randint(2 * _SKETCH, size=width), 2)
    sketch = csr_array((np.float32(2 * signs - 1), columns, np.arange(width + 1)), (width, _SKETCH))
    return (matrix @ sketch).toarray().astype(np.float32)
