"""What the files of one word a row share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from jaxvec.data.text.vocabulary import Word
from jaxvec.errors import JaxvecError
from jaxvec.vectors.search import dense

_UNWRITABLE = re.compile("^$|^\ufeff|[ \t\n\r\v\f\ud800-\udfff]")
_VALUES_AT_ONCE = 2**18


class Rows(NamedTuple):
    words: list[Word]
    values: np.ndarray  # [rows, d] little-endian float32


def word_of(raw: bytes) -> str:
    """word2vec.c cuts long words inside a character, so bad bytes are shown, not refused."""
    return raw.decode("utf-8", "backslashreplace")


def spelled(words: Iterable[Word], format: str) -> list[bytes]:
    """The words as fields between spaces. Refuses those that would not read back the same."""
    spellings = Counter(map(str, words))
    for row, (word, times) in enumerate(spellings.items()):
        # Only at the start of a file is U+FEFF taken for a byte-order mark.
        if times > 1 or _UNWRITABLE.search(word.replace("\ufeff", "_") if row else word):
            raise JaxvecError(
                f"The word {word!r} is empty, repeated or has a space in it, which a "
                f"{format} file cannot hold. Rename it, or use --format=npz."
            )
    return [word.encode() for word in spellings]


def bands(matrix: Any) -> Iterator[tuple[slice, np.ndarray]]:
    """A few rows at a time, dense and in float32, so that no copy of the whole is made."""
    size = max(1, _VALUES_AT_ONCE // matrix.shape[1])
    for start in range(0, matrix.shape[0], size):
        rows = slice(start, start + size)
        yield rows, np.ascontiguousarray(dense(matrix[rows]), "<f4")
