"""Tokenizers. Each turns one run of text between ASCII spaces into any number of tokens."""

import functools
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


def words(text: str, folded: bool = False) -> list[str]:
    """Lower-cased NFKC words without punctuation; Chinese is segmented, and maybe `folded`."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SPELLING)
    tokens = []
    for chinese, word in _TOKEN.findall(text.lower()):
        if chinese:
            import rjieba  # Its dictionary is slow to load, and most corpora never need it.

            tokens.extend(rjieba.cut(_to_simplified()(chinese) if folded else chinese))
        else:
            tokens.append(word)
    return tokens


@functools.cache
def _to_simplified() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("t2s").convert


def whitespace(text: str) -> list[str]:
    """The text between ASCII spaces, as it is."""
    return regex.findall(r"[^ \t\n\r\v\f]+", text)


class Tokenizer(NamedTuple):
    """A way to split text, and two facts about it that let a corpus be read in bulk."""

    split: Callable[[str], list[str]]
    unchanged: str  # A pattern for strings that are one token as they stand.
    boundaries: str  # Characters after which a text can be cut without changing its tokens.


_WORDS = Tokenizer(words, "^[a-z0-9]+$", " \n\t,;。，\u3000")
TOKENIZERS = {
    "words": _WORDS,
    "simplified": _WORDS._replace(split=functools.partial(words, folded=True)),
    "whitespace": Tokenizer(whitespace, "", " \n\t"),
}
