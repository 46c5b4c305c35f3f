"""Text as numbered lines, for the encoders: a line is a sentence or a document, empty or not."""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from jaxvec._io import objects
from jaxvec.config.run import CorpusOptions
from jaxvec.data.text import corpus, pieces, sources, vocabulary
from jaxvec.data.text.phrases import Passes
from jaxvec.data.text.tokenizers import Tokenizer
from jaxvec.data.text.vocabulary import Word
from jaxvec.errors import JaxvecError

Speller = Callable[[Word], list[Word]]

_NO_TEXT = re.compile("[\n\0\ud800-\udfff]")


class Lines(NamedTuple):
    """Line i is `ids[starts[i]:starts[i + 1]]`, as places in `words`."""

    words: list[Word]
    ids: np.ndarray  # [tokens] int32
    starts: np.ndarray  # [lines + 1]

    @classmethod
    def of(cls, text: corpus.Corpus) -> "Lines":
        ends = np.flatnonzero(text.ids == corpus.LINE_END)
        lengths = np.zeros(len(text.filled), np.int64)
        lengths[text.filled] = np.diff(ends, prepend=-1) - 1
        ids = text.ids[text.ids != corpus.LINE_END]
        return cls(text.vocabulary.words, ids, np.append(0, lengths.cumsum()))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def owners(self) -> np.ndarray:
        """[tokens] the line of each."""
        return np.arange(len(self.lengths), dtype=np.int32).repeat(self.lengths)

    @property
    def positions(self) -> np.ndarray:
        """[tokens] the place of each in its line."""
        return np.arange(len(self.ids)) - self.starts[:-1].repeat(self.lengths)

    def only(self, kept: np.ndarray) -> "Lines":
        """The same lines with only the `kept` tokens."""
        return Lines(self.words, self.ids[kept], np.append(0, kept.cumsum())[self.starts])

    def renumbered(self, words: list[Word], places: np.ndarray) -> "Lines":
        """In other `words`, given the place there of each of ours, or -1 to drop it."""
        ids = places.astype(np.int32)[self.ids]
        return Lines(words, ids, self.starts).only(ids >= 0)

    def counts(self) -> csr_array:
        """[lines, words] float32."""
        values, shape = np.ones(len(self.ids), np.float32), (len(self.lengths), len(self.words))
        matrix = csr_array((values, self.ids, self.starts), shape, copy=True)
        matrix = matrix.tocsc()  # Transposing twice sorts the rows, faster than a sort.
        matrix.sum_duplicates()
        return matrix.tocsr()

    def with_ngrams(self, longest: int) -> "Lines":
        """Each line's words and then its runs of up to `longest`, spelled with spaces between."""
        if longest == 1:
            return self
        own, owners = pa.array(map(str, self.words), pa.large_string()), self.owners
        words, ids, lines = list(self.words), [self.ids], [owners]
        names, codes, places = own, self.ids, np.arange(len(self.ids))
        for extra in range(1, longest):
            fits = places + extra < self.starts[owners[places] + 1]
            places, codes = places[fits], codes[fits].astype(np.int64)
            keys, codes = np.unique(
                codes * len(own) + self.ids[places + extra], return_inverse=True
            )
            heads, tails = np.divmod(keys, max(1, len(own)))
            space = pa.scalar(" ", pa.large_string())
            names = pc.binary_join_element_wise(names.take(heads), own.take(tails), space)
            ids.append((len(words) + codes).astype(np.int32))
            lines.append(owners[places])
            words += names.to_pylist()
        order = np.argsort(line := np.concatenate(lines), kind="stable")
        starts = np.searchsorted(line[order], np.arange(len(self.starts)))
        return Lines(words, np.concatenate(ids)[order], starts)


def _pieces(lines: list, tokenizer: Tokenizer, spell: Speller) -> Iterator[pieces.Piece]:
    if lines and not any(isinstance(each, str) for each in lines):
        return (pieces.respelled(part, spell) for part in pieces.from_lines(lines))
    for place, line in enumerate(lines):
        if not isinstance(line, str):
            raise JaxvecError(f'Sentence {place} is {line!r:.60}, not a string. Give "" for none.')
    whole = (_NO_TEXT.sub(" ", each) + "\n" for each in lines)
    return corpus.tokenized([("A sentence", whole)], tokenizer)


def read(text: Any, tokenizer: Tokenizer, spell: Speller, encoding: str, phrases: Passes) -> Lines:
    """Of a path, or of an iterable of strings or of token lists. Keeps every word.

    Text goes through `tokenizer`, and each token of a list through `spell`.
    """
    if isinstance(text, str | os.PathLike):
        parts = corpus.tokenized(sources.texts([text], encoding), tokenizer)
    else:
        parts = _pieces(
            list(objects.items(text, "a path or a list of sentences")), tokenizer, spell
        )
    return Lines.of(corpus.from_pieces(parts, CorpusOptions(), None, vocabulary.every, phrases))
