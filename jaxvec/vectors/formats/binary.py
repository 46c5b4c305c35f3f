"""word2vec's binary rows: a word, a space and float32 values, and maybe a newline."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jaxvec.data.text.vocabulary import Word
from jaxvec.errors import JaxvecError
from jaxvec.vectors.formats.fields import Rows, bands, word_of
from jaxvec.vectors.given import first_not_finite

_LONGEST_WORD = 2**20


def rows(path: Path, chunks: Iterable[bytes], dim: int, limit: int | None) -> Iterator[Rows]:
    done, size, data = 0, 4 * dim, b""
    for chunk in chunks:
        data += chunk
        words: list[Word] = []
        vectors, at, view = [], 0, memoryview(data)
        while done + len(words) != limit and 0 <= (space := data.find(b" ", at)) < len(data) - size:
            words.append(word_of(data[at:space].lstrip(b"\n")))
            at = space + 1 + size
            vectors.append(view[space + 1 : at])
        values = np.frombuffer(b"".join(vectors), "<f4").reshape(len(words), dim)
        if (bad := first_not_finite(values)) is not None:
            raise JaxvecError(f"{path}: row {done + bad + 1:,} ({words[bad]!r:.60}) is not finite.")
        if words:
            yield Rows(words, values)
        done, data = done + len(words), data[at:]
        if done == limit:
            return
        if len(data) > size + _LONGEST_WORD:
            break
    if data.strip():
        raise JaxvecError(
            f"{path} ends inside row {done + 1:,}, read as word2vec binary of "
            f"dimension {dim:,}. It is cut off, or its header is wrong."
        )


def written(words: list[bytes], matrix: Any) -> Iterator[bytes]:
    for band, values in bands(matrix):
        pairs = zip(words[band], values, strict=True)
        yield b"".join(b"%s %s\n" % (word, row.tobytes()) for word, row in pairs)
