"""Tokenizers. Each turns one run of text between ASCII spaces into any number of tokens."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import regex

_LETTERS = r"(?:[[\p{L}\p{N}]--\p{Han}][[\p{L}\p{N}\p{M}]--\p{Han}]*)"
_JOINER = r"(?:['\-\u200c\u200d]|_+)"  # Persian and Indic words hold zero-width joiners.
_TOKEN = regex.compile(
    rf"(\p{{Han}}+)|(</?{_LETTERS}>|{_LETTERS}(?:{_JOINER}{_LETTERS})*)", regex.VERSION1
)
# Typographic apostrophes and hyphens become plain ones, and soft hyphens go.
_SPELLING = str.maketrans({"\u2019": "'", "\u2010": "-", "\u00ad": None})


def words(text: str) -> list[str]:
    """Lower-cased NFKC words without punctuation; runs of Chinese are segmented."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SPELLING)
    tokens = []
    for chinese, word in _TOKEN.findall(text.lower()):
        if chinese:
            import rjieba  # Its dictionary is slow to load, and most corpora never need it.

            tokens.extend(rjieba.cut(chinese))
        else:
            tokens.append(word)
    return tokens


def whitespace(text: str) -> list[str]:
    """The text between ASCII spaces, as it is."""
    return regex.findall(r"[^ \t\n\r\v\f]+", text)


class Tokenizer(NamedTuple):
    """A way to split text, and two facts about it that let a corpus be read in bulk."""

    split: Callable[[str], list[str]]
    unchanged: str  # A pattern for strings that are one token as they stand.
    boundaries: str  # Characters after which a text can be cut without changing its tokens.


TOKENIZERS = {
    "words": Tokenizer(words, "^[a-z0-9]+$", " \n\t,;。，\u3000"),
    "whitespace": Tokenizer(whitespace, "", " \n\t"),
}
