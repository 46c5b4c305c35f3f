"""Pointwise mutual information, and the other ways to weigh counts before an SVD.

Each gives its matrix in memory, as bands of rows.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from jaxvec.data.cells import Cells


def margins(counts: Cells) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the rows and of the columns, in float64."""
    rows, columns = [], np.zeros(counts.width)
    for own, shared in counts.each_band(lambda _, band: (band.sum(1), band.sum(0))):
        rows.append(own)
        columns += shared
    return np.concatenate(rows), columns


def pmi(counts: Cells, smoothing: float, shift: float, positive: bool) -> list[csr_array]:
    """log(n_wc · Σ_c n_c^s / (n_w · n_c^s)) - log k where n_wc > 0, clipped at 0 if `positive`.

    This is Levy, Goldberg and Dagan's (2015) form, in nats. It is a sum of logarithms, so no
    product of counts can overflow.
    """
    words, contexts = margins(counts)
    with np.errstate(divide="ignore", invalid="ignore"):  # Such a row or column has no cells.
        of_word = np.log(words) + np.log(shift)
        of_context = smoothing * np.log(contexts) - np.log(
            (contexts[contexts > 0] ** smoothing).sum()
        )

    def values(first: int, band: csr_array) -> np.ndarray:
        result = np.log(band.data)
        result -= of_word[first : first + band.shape[0]].repeat(np.diff(band.indptr))
        result -= of_context.take(band.indices)
        result[abs(result) < 1e-12] = 0  # Independent words, but for rounding.
        return result.clip(min=0) if positive else result

    return _weighted(counts, values)


def log_counts(counts: Cells) -> list[csr_array]:
    """log(1 + n_wc), which leaves the empty cells empty."""
    return _weighted(counts, lambda _, band: np.log1p(band.data))


def raw_counts(counts: Cells) -> list[csr_array]:
    """In float64, since their singular values span too many powers of ten for float32."""
    return list(counts.each_band(lambda _, band: band))


def _weighted(counts: Cells, values: Callable[[int, csr_array], np.ndarray]) -> list[csr_array]:
    def replaced(first: int, band: csr_array) -> csr_array:
        band.data = values(first, band).astype(np.float32)
        band.eliminate_zeros()
        return band.copy()  # Frees the room that the zeros took.

    return list(counts.each_band(replaced))
