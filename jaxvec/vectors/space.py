"""Words with their vectors, and the queries on them."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jaxvec.errors import JaxvecError, UnknownWordError
from jaxvec.text.tokenizers import TOKENIZERS
from jaxvec.text.vocabulary import Word


@dataclass(frozen=True, eq=False, repr=False)
class Vectors:
    """`matrix[i]` is the vector of `words[i]`. Queries pass through `tokenizer`, if any."""

    words: list[Word]
    matrix: Any  # [V, d] float32: a NumPy array, or a SciPy CSR array if the vectors are sparse
    tokenizer: str | None = None

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} words, dim={self.matrix.shape[1]})"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __contains__(self, word: Word) -> bool:
        return self.find(word) is not None

    def __getitem__(self, word: Word) -> np.ndarray:
        row = self.index(word)
        return dense(self.matrix[row : row + 1])[0]

    @property
    def sparse(self) -> bool:
        return not isinstance(self.matrix, np.ndarray)

    @cached_property
    def _rows(self) -> dict[Word, int]:
        # Backwards, so that the first of two equal words in a foreign file wins.
        return dict(zip(reversed(self.words), range(len(self) - 1, -1, -1), strict=True))

    @cached_property
    def unit(self) -> Any:
        """The matrix with rows of length 1, [V, d]. Rows of zeros stay so."""
        return _normalized(self.matrix)

    def find(self, word: Word) -> int | None:
        """The row of a word as given, or else as normalised like the corpus."""
        if word in self._rows:
            return self._rows[word]
        if not isinstance(word, str):  # Vector files and command lines spell ids as text.
            return self._rows.get(str(word))
        if word.removeprefix("-").isdecimal() and len(word) < 40 and int(word) in self._rows:
            return self._rows[int(word)]
        tokens = TOKENIZERS[self.tokenizer].split(word) if self.tokenizer else []
        return self._rows.get(tokens[0]) if len(tokens) == 1 else None

    def index(self, word: Word) -> int:
        """Like `find`, but raises UnknownWordError."""
        if (row := self.find(word)) is not None:
            return row
        close = difflib.get_close_matches(str(word).lower(), map(str, self.words), cutoff=0.75)
        hint = f"Close spellings: {', '.join(close)}." if close else "Try a more frequent word."
        raise UnknownWordError(f"{word!r} is not among the {len(self):,} words. {hint}")

    def similarity(self, a: Word, b: Word) -> float:
        """The cosine of two words."""
        return float(_normalized(self[a]) @ _normalized(self[b]))

    def most_similar(self, word: Word, top: int = 10) -> list[tuple[Word, float]]:
        """The `top` other words by falling cosine."""
        return self._nearest([word], [1], top)

    def analogy(self, a: Word, b: Word, c: Word, top: int = 10) -> list[tuple[Word, float]]:
        """Answers "a is to b as c is to what?" with the words nearest b - a + c (3CosAdd)."""
        return self._nearest([a, b, c], [-1, 1, 1], top)

    def _nearest(
        self, words: Sequence[Word], signs: Sequence[int], top: int
    ) -> list[tuple[Word, float]]:
        if top < 1:
            raise JaxvecError(f"--top must be at least 1, not {top}.")
        rows = [self.index(word) for word in words]
        cosines = self.unit @ _normalized(np.array(signs, np.float32) @ dense(self.unit[rows]))
        cosines[rows] = -np.inf
        top = min(top, len(self) - len(set(rows)))
        best = np.argpartition(-cosines, top)[:top]
        best = best[np.lexsort((best, -cosines[best]))]
        return [(self.words[row], float(cosines[row])) for row in best]


def dense(rows: Any) -> np.ndarray:
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def _normalized(rows: Any) -> Any:
    if isinstance(rows, np.ndarray):
        lengths = np.sqrt(np.einsum("...d,...d->...", rows, rows))[..., None]
        return rows / np.where(lengths > 0, lengths, 1)

    def with_values(values: np.ndarray) -> Any:
        return type(rows)((values, rows.indices, rows.indptr), rows.shape)

    lengths = np.sqrt(with_values(rows.data**2).sum(1))
    return with_values(rows.data / np.where(lengths > 0, lengths, 1).repeat(np.diff(rows.indptr)))
