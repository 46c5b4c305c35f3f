"""Reads later text as a run read its corpus."""

from typing import Any, NamedTuple

import numpy as np

from jaxvec.text import lines
from jaxvec.text.lines import Lines
from jaxvec.tool_options import EncodeOptions
from jaxvec.vectors.space import Vectors


class Reader(NamedTuple):
    vectors: Vectors
    options: EncodeOptions

    def lines(self, text: Any) -> Lines:
        tokenizer = self.options.tokenizer or self.vectors.tokenizer or "words"
        phrases = self.vectors.trained.phrases if self.vectors.trained else ()
        return lines.read(text, tokenizer, self.options.encoding, phrases)

    def rows(self, text: Lines) -> np.ndarray:
        """[words] the row of each, or -1. Vectors with no tokenizer match in any letter case."""
        if not self.vectors.tokenizer:
            return np.array(self.vectors.rows_in_any_case(text.words), int)
        exact = self.vectors.rows
        return np.fromiter((exact.get(word, -1) for word in text.words), int, len(text.words))

    def or_unknown(self, rows: np.ndarray) -> np.ndarray:
        """With the row of the run's --unknown token, if it has one, in place of -1."""
        token = self.vectors.trained and self.vectors.trained.options.get("unknown")
        return np.where(rows >= 0, rows, self.vectors.rows.get(token, -1) if token else -1)

    def known(self, text: Lines) -> Lines:
        return text.renumbered(self.vectors.words, self.rows(text))

    def stored(self, name: str) -> Any:
        """One of the run's arrays with an entry for each word, if there is such."""
        array = self.vectors.trained and self.vectors.trained.array(name)
        return None if array is None else array[: len(self.vectors)]
