"""Text rows of a word and its numbers. Arrow parses and prints the numbers, on all cores."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxvec._io import threads
from jaxvec.errors import JaxvecError
from jaxvec.vectors.formats.fields import Rows, bands, word_of
from jaxvec.vectors.given import first_not_finite

_LONGEST_LINE = 2**24
_BLANKS = re.compile(rb"[ \t]+")


class Line(NamedTuple):
    number: int
    word: str
    rest: bytes


def lines_of(data: bytes, first: int = 1, dim: int = 1) -> list[Line]:
    """The lines that are not blank. Each should have `dim` numbers after its word."""
    lines = []
    for number, line in enumerate(data.splitlines(), first):
        word, _, rest = line.partition(b" ")
        if not word or b"\t" in word:
            word, rest = _unusual(line, dim)
        if (rest := rest.rstrip()) or word.strip():
            lines.append(Line(number, word_of(word), rest.lstrip()))
    return lines


def _unusual(line: bytes, dim: int) -> tuple[bytes, bytes]:
    """A row may be indented, or have tabs for spaces. Or its word is empty, or holds a tab."""
    word, *rest = _BLANKS.split(line.lstrip(b" \t"), 1)
    own, _, numbers = line.partition(b" ")
    fits = len(b"".join(rest).split()) == dim or len(numbers.split()) != dim
    return (word, b"".join(rest)) if fits else (own, numbers)


def rows(
    path: Path, chunks: Iterable[bytes], line: int, dim: int, limit: int | None
) -> Iterator[Rows]:
    """`line` is the number of the first."""

    def parse(lines: list[Line]) -> Rows:
        try:
            return Rows([each.word for each in lines], _numbers(lines, dim))
        except ValueError as error:
            if len(lines) == 1:
                raise JaxvecError(
                    f"{path}, line {lines[0].number}: expected a word and {dim} numbers between "
                    f"spaces, as in a word2vec or GloVe file in UTF-8, but {error}."
                ) from error
        parse(lines[: len(lines) // 2])  # One of the halves fails, until it is a single line.
        return parse(lines[len(lines) // 2 :])

    return threads.mapped(parse, _batches(path, chunks, line, dim, limit))


def _batches(
    path: Path, chunks: Iterable[bytes], line: int, dim: int, limit: int | None
) -> Iterator[list[Line]]:
    rest, left, unread = b"", limit, iter(chunks)
    while left != 0 and ((chunk := next(unread, b"")) or rest):
        data = rest + chunk
        # A last \r may be half of a line end.
        cut = (data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1) if chunk else len(data)
        whole, rest = data[:cut], data[cut:]
        if len(rest) > _LONGEST_LINE:
            raise JaxvecError(f"{path}, line {line}: it has over {_LONGEST_LINE:,} bytes.")
        if lines := lines_of(whole, line, dim)[:left]:
            yield lines
        line += whole.count(b"\n") if b"\r" not in whole else len(whole.splitlines())
        left = left and left - len(lines)


def _numbers(lines: list[Line], dim: int) -> np.ndarray:
    """Raises a ValueError that says what is wrong with one of the lines."""
    texts = pa.array([each.rest for each in lines], pa.binary()).view(pa.string())
    fields = pc.ascii_split_whitespace(texts)
    if len(ragged := np.flatnonzero(np.diff(fields.offsets) != dim)):
        raise ValueError(f"it has {len(lines[ragged[0]].rest.split()) + 1} fields")
    try:
        values = fields.flatten().cast(pa.float32()).to_numpy().reshape(len(lines), dim)
    except ValueError as error:
        raise ValueError(f"a field is no number: {word_of(lines[0].rest[:40])!r}...") from error
    if first_not_finite(values) is not None:
        raise ValueError("a value is not finite")
    return values


def printed(values: np.ndarray, separator: str) -> list[bytes]:
    """Each row with the fewest digits that give its float32 values back."""
    numbers = pa.FixedSizeListArray.from_arrays(
        pa.array(values.ravel()).cast(pa.string()), values.shape[1]
    )
    joined = pc.binary_join(numbers.cast(pa.list_(pa.string())), separator)
    return joined.view(pa.binary()).to_pylist()


def written(words: list[bytes], matrix: Any) -> Iterator[bytes]:
    def lines(band: tuple[slice, np.ndarray]) -> bytes:
        pairs = zip(words[band[0]], printed(band[1], " "), strict=True)
        return b"".join(b"%s %s\n" % pair for pair in pairs)

    return threads.mapped(lines, bands(matrix))
