"""The best rows of a matrix for many questions at once, a cache-sized block at a time."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

# From the cosines of some terms with a block of rows, [terms, B], and each question's terms,
# [n, k], to the questions' scores, [n, B].
Combine = Callable[[np.ndarray, np.ndarray], np.ndarray]

_QUESTIONS = 512
_SCORES = 2**19
_SPARSE_SCORES = 2**24


def cos_add(near: np.ndarray, questions: np.ndarray) -> np.ndarray:
    """3CosAdd: cos(x, b) - cos(x, a) + cos(x, c)."""
    a, b, c = questions.T
    scores = near[b]
    scores -= near[a]
    scores += near[c]
    return scores


def cos_mul(near: np.ndarray, questions: np.ndarray) -> np.ndarray:
    """Levy and Goldberg's 3CosMul, on cosines moved to [0, 1], with gensim's epsilon."""
    a, b, c = questions.T
    near = (1 + near) / 2
    scores = near[b]
    scores *= near[c]
    scores /= (near + 1e-6)[a]
    return scores


METHODS = {"3cosadd": cos_add, "3cosmul": cos_mul}


def dense(rows: Any) -> np.ndarray:
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def inverse_lengths(rows: Any) -> np.ndarray:
    """[rows], of dense or sparse ones; 0 for a row of zeros."""
    if isinstance(rows, np.ndarray):
        squares = np.einsum("...d,...d->...", rows, rows)
    else:
        squares = type(rows)((rows.data**2, rows.indices, rows.indptr), rows.shape).sum(1)
    return (squares > 0) / np.sqrt(np.where(squares > 0, squares, 1), dtype=np.float32)


def unit(rows: Any) -> Any:
    """Rows of length 1, [rows, d]. Rows of zeros stay so."""
    scaled = rows * inverse_lengths(rows)[..., None]
    return scaled if isinstance(scaled, np.ndarray) else scaled.tocsr()


class Index:
    """Exact search by cosine. It keeps the rows' lengths, and no copy of a dense matrix."""

    def __init__(self, matrix: Any) -> None:
        self._matrix, self._scale = matrix, inverse_lengths(matrix)

    def best(
        self,
        terms: Any,
        top: int,
        questions: np.ndarray | None = None,
        combine: Combine | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `top` rows for each question, and their falling scores, both [n, top].

        `terms` are unit vectors. Each is a question, unless `questions` and `combine` are given.
        """
        asked = np.arange(terms.shape[0])[:, None] if questions is None else questions
        size = _QUESTIONS
        if not isinstance(self._matrix, np.ndarray):
            size = min(size, max(1, _SPARSE_SCORES // len(self._scale)))

        def answer(part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            # Questions share their terms, so this takes fewer products than one a question.
            distinct, places = np.unique(part, return_inverse=True)
            blocks = self._cosines(terms[distinct], max(2 * top, _SCORES // max(8, len(part))))
            scores = (combine(near, places) if combine else near for near in blocks)
            return _highest(scores, len(part), top)

        if len(asked) <= size // 4:
            return answer(asked)
        from threadpoolctl import threadpool_limits

        from jaxvec._io import threads

        count = min(len(asked), threads.cores() * -(-len(asked) // (size * threads.cores())))
        with threadpool_limits(1):  # The work between the products then uses every core too.
            rows, scores = zip(*threads.mapped(answer, np.array_split(asked, count)), strict=True)
        return np.concatenate(rows), np.concatenate(scores)

    @cached_property
    def _columns(self) -> Any:
        return self._matrix.T.tocsr()

    def _cosines(self, terms: Any, block: int) -> Iterator[np.ndarray]:
        matrix, whole = self._matrix, None
        if not isinstance(matrix, np.ndarray):
            few = isinstance(terms, np.ndarray) or terms.shape[0] < 8
            whole = (matrix @ dense(terms).T).T if few else dense(terms @ self._columns)
        for start in range(0, len(self._scale), block):
            rows = slice(start, start + block)
            near = terms @ matrix[rows].T if whole is None else whole[:, rows]
            near *= self._scale[rows]
            yield near


def _highest(blocks: Iterator[np.ndarray], count: int, top: int) -> tuple[np.ndarray, np.ndarray]:
    """Only the few scores above a question's worst so far are ever sorted. Ties go by row."""
    rows, best = np.zeros((count, top), int), np.full((count, top), -np.inf, np.float32)
    start = 0
    for scores in blocks:
        width = scores.shape[1]
        rising = np.flatnonzero(scores.max(1) > best[:, -1])
        part, floor = scores[rising], best[rising, -1:]
        if not start and width > top:
            floor = np.nextafter(np.partition(part, -top)[:, [-top]], -np.inf)
        question, column = np.divmod(np.flatnonzero(part > floor), width)
        owners = np.append(np.arange(len(rising)).repeat(top), question)
        values = np.append(best[rising], part[question, column])
        order = np.lexsort((-values, owners))
        kept = order[np.searchsorted(owners[order], np.arange(len(rising)))[:, None] + range(top)]
        rows[rising] = np.append(rows[rising], start + column)[kept]
        best[rising] = values[kept]
        start += width
    return rows, best
