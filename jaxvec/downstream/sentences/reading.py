"""Reads later text as a run read its corpus."""

from typing import Any, NamedTuple

import numpy as np

from jaxvec.config.tools import EncodeOptions
from jaxvec.data.text import lines
from jaxvec.data.text.lines import Lines
from jaxvec.data.text.tokenizers import TOKENIZERS
from jaxvec.data.text.vocabulary import Word
from jaxvec.vectors.space import Vectors

_OPENING, _CLOSING = "([{\"'“‘«", ")]}\"'”’»,;:!?"  # What a sentence puts around its words.


class Reader(NamedTuple):
    vectors: Vectors
    options: EncodeOptions

    def lines(self, text: Any) -> Lines:
        name = self.options.tokenizer or self.vectors.tokenizer
        tokenizer = TOKENIZERS[name] if name else TOKENIZERS["words"]._replace(split=self._tokens)
        phrases = self.vectors.trained.phrases if self.vectors.trained else ()
        if getattr(text, "ndim", 0) == 2:
            text = self.vectors.listed(text, "a list of sentences")
        return lines.read(text, tokenizer, self._spelled, self.options.encoding, phrases)

    def _tokens(self, string: str) -> list[str]:
        """For vectors with no tokenizer, whose words may hold symbols, as `C++` and `U.S.` do."""
        opened = string.lstrip(_OPENING)
        for word in string, opened.rstrip(_CLOSING), opened.rstrip(f"{_CLOSING}."):
            if word and self.vectors.rows_in_any_case([word]) != [-1]:
                return [word]
        return TOKENIZERS["words"].split(string)

    def _spelled(self, token: Word) -> list[Word]:
        """A token of a list, as `vectors[token]` finds it. One with spaces may be a whole text."""
        vectors, name = self.vectors, self.options.tokenizer or self.vectors.tokenizer
        if token in vectors.rows or (isinstance(token, int) and not name):
            return [token]
        parts: list = TOKENIZERS[name or "whitespace"].split(str(token))
        is_text = len(parts) > 1 and " " in str(token) and vectors.rows_in_any_case([token]) == [-1]
        return parts if len(parts) == 1 or is_text else [token]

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
