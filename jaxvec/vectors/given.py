"""Checks the words and the matrix that a user makes `Vectors` of."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxvec._io import objects
from jaxvec.data.text.vocabulary import Word
from jaxvec.errors import JaxvecError

_VALUES_AT_ONCE = 2**18


def checked(words: Any, matrix: Any) -> tuple[list[Word], Any]:
    """A list of strings and integers, and a finite NumPy or CSR array with a row for each."""
    listed, rows = _words(words), _matrix(matrix)
    if rows.ndim != 2 or rows.shape[0] != len(listed):
        raise JaxvecError(f"{len(listed):,} words need as many rows, not {rows.shape}.")
    if hasattr(matrix, "iloc"):
        _refuse_another_order(words, listed, matrix.index.tolist())
    if (row := first_not_finite(rows)) is not None:
        raise JaxvecError(
            f"The vector of {listed[row]!r:.60}, in row {row + 1:,}, is not finite. Leave that "
            "word out, or give it zeros."
        )
    return listed, rows


def _words(given: Any) -> list[Word]:
    if isinstance(given, Mapping) and set(given.values()) == set(range(len(given))):
        given = sorted(given, key=given.__getitem__)  # From each word to its row.
    words = objects.items(given, "a list of words, in the order of the matrix's rows")
    words = words if isinstance(words, list) else list(words)
    if set(map(type, words)) <= {str, int}:
        return words
    words = list(map(objects.scalar, words))
    for row, word in enumerate(words):
        if isinstance(word, bool) or not isinstance(word, str | int):
            raise JaxvecError(
                f"Word {row + 1:,} is {word!r:.60}, not a string or an integer. If pandas has read "
                "`null` or `nan` as missing, give it keep_default_na=False."
            )
    return words


def _matrix(given: Any) -> Any:
    if objects.is_sparse(given):
        from scipy.sparse import csr_array

        matrix = given if isinstance(given, csr_array) else csr_array(given)
    else:
        try:
            matrix = np.asarray(given.filled(np.nan) if np.ma.isMA(given) else given)
            if matrix.dtype == object:  # A column that holds a vector in each cell.
                matrix = np.array(matrix.tolist(), np.float32)
        except (ValueError, TypeError) as error:
            raise JaxvecError(
                f"The matrix must be rows of numbers, of one length: {error}."
            ) from error
    if matrix.dtype.kind in "USc":
        raise JaxvecError(f"The matrix must hold real numbers, not {matrix.dtype}.")
    return matrix if matrix.dtype in (np.float32, np.float64) else matrix.astype(np.float32)


def _refuse_another_order(given: Any, words: list[Word], labels: list) -> None:
    """pandas matches rows by their labels and NumPy by their places, so both must agree."""
    orders = [given.index.tolist()] if hasattr(given, "iloc") else []
    only_numbering = labels == list(range(len(labels))) or orders == [labels]
    if not only_numbering:
        orders.append(words)
    for names in orders:
        if names != labels and set(names) == set(labels):
            raise JaxvecError(
                "The words and the matrix have the same labels in different orders. Give "
                "matrix.loc[labels] to match them by label, or matrix.to_numpy() by place."
            )


def first_not_finite(matrix: Any) -> int | None:
    """The first row of a dense or CSR matrix that holds NaN or infinity, if one does."""
    if objects.is_sparse(matrix):
        bad = np.flatnonzero(~np.isfinite(matrix.data))
        return int(np.searchsorted(matrix.indptr, bad[0], "right") - 1) if len(bad) else None
    size = max(1, _VALUES_AT_ONCE // max(1, matrix.shape[1]))
    for start in range(0, len(matrix), size):
        if not (finite := np.isfinite(matrix[start : start + size])).all():
            return start + int(finite.all(1).argmin())
    return None
