"""Vectors that a new run starts from."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxvec.errors import JaxvecError
from jaxvec.files import path_of
from jaxvec.text.vocabulary import Word
from jaxvec.vectors import workdir
from jaxvec.vectors.space import Vectors


class Earlier(NamedTuple):
    """A workdir's arrays, or a file's vectors alone. Words match as text: a file spells ids out."""

    vectors: Vectors
    rows: dict[str, int]
    contexts: np.ndarray | None = None
    biases: np.ndarray | None = None
    summed: bool = False  # Whether the vectors include the contexts.

    @classmethod
    def load(cls, path: Path) -> "Earlier":
        vectors = workdir.load(path)
        if vectors.sparse:
            raise JaxvecError(f"--init_from needs dense vectors, and {path} holds sparse ones.")
        rows: dict[str, int] = {}
        for row, word in enumerate(vectors.words):
            rows.setdefault(str(word), row)
        record = path.is_dir() and workdir.read_record(path)
        if not record or (path / workdir.CONTEXT_WORDS).exists():
            return cls(vectors, rows)
        arrays = (
            workdir.load_array(path, name, len(vectors))
            for name in (workdir.CONTEXTS, workdir.BIASES)
        )
        return cls(
            vectors, rows, next(arrays), next(arrays), record["options"].get("add_context", False)
        )

    @classmethod
    def named(cls, init_from: str | None) -> "Earlier | None":
        return cls.load(path_of(init_from)) if init_from else None

    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps(self.vectors.words).encode())
        digest.update(np.ascontiguousarray(self.vectors.matrix).data)
        return digest.hexdigest()

    def shared(self, words: Sequence[Word]) -> tuple[np.ndarray, np.ndarray]:
        """The places in `words` of those that are known, and their rows here."""
        rows = np.array([self.rows.get(str(word), -1) for word in words])
        return np.flatnonzero(rows >= 0), rows[rows >= 0]

    def absent(self, words: Sequence[Word]) -> np.ndarray:
        """The rows of the known words that are not among `words`."""
        return np.setdiff1d(list(self.rows.values()), self.shared(words)[1])

    def tables(self, rows: np.ndarray, summed: bool) -> tuple[np.ndarray, np.ndarray | None]:
        """Word and context vectors for a run whose result is the first, or else is their sum."""
        vectors = self.vectors.matrix[rows]
        contexts = None if self.contexts is None else self.contexts[rows]
        if not summed:
            return vectors, None if self.summed else contexts
        if not self.summed or contexts is None:
            contexts = vectors / 2
        return vectors - contexts, contexts
