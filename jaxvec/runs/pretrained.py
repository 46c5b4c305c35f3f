"""Vectors that a new run starts from."""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxvec.config.run import PAIRED
from jaxvec.data.text.vocabulary import Word
from jaxvec.errors import JaxvecError
from jaxvec.vectors import stored
from jaxvec.vectors.space import Vectors

_ID = re.compile("0|-?[1-9][0-9]{0,38}")  # As Python spells an integer.


class Pretrained(NamedTuple):
    """A workdir's arrays, or a file's vectors alone. Words match as text: a file spells ids out."""

    vectors: Vectors
    rows: dict[str, int]
    contexts: np.ndarray | None = None
    biases: np.ndarray | None = None
    summed: bool = False  # Whether the vectors include the contexts.

    @classmethod
    def named(cls, init_from: Any) -> "Pretrained | None":
        """Of the value of --init_from: a path, `Vectors` or None."""
        if not isinstance(vectors := init_from, Vectors):
            if not init_from:
                return None
            vectors = stored.load(init_from)
        if vectors.sparse:
            raise JaxvecError(
                f"--init_from needs dense vectors, and {init_from} holds sparse ones."
            )
        rows: dict[str, int] = {}
        for row, word in enumerate(vectors.words):
            rows.setdefault(str(word), row)
        if not (trained := vectors.trained) or trained.options.get("context") in PAIRED:
            return cls(vectors, rows)
        summed = trained.options.get("add_context", False)
        return cls(vectors, rows, trained.array("contexts"), trained.array("biases"), summed)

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

    def spelled_like(self, words: Sequence[Word], rows: np.ndarray) -> list[Word]:
        """The words at `rows`. Item ids are integers if the corpus's `words` are, or else text."""
        own = [self.vectors.words[row] for row in rows]
        if not any(isinstance(word, int) for word in words):
            return list(map(str, own))
        return [int(word) if _ID.fullmatch(str(word)) else word for word in own]

    def known(self, words: Sequence[Word], summed: bool) -> tuple[np.ndarray, dict[str, Any]]:
        """The places in `words` of those that are known, and their arrays by name.

        If the new run's result is `summed` from its vectors and its contexts, the two add up to
        the earlier vectors.
        """
        places, rows = self.shared(words)
        vectors = self.vectors.matrix[rows]
        contexts = None if self.contexts is None or summed != self.summed else self.contexts[rows]
        if summed:
            contexts = vectors / 2 if contexts is None else contexts
            vectors = vectors - contexts
        biases = None if self.biases is None else self.biases[rows]
        arrays = {"vectors": vectors, "contexts": contexts, "biases": biases}
        return places, {name: each for name, each in arrays.items() if each is not None}
