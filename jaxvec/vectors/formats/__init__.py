"""Vector files. One is read by its content, whatever its name."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from jaxvec._io import files
from jaxvec.config.tools import ExportOptions
from jaxvec.errors import JaxvecError
from jaxvec.vectors.formats import binary, npz, projector, text
from jaxvec.vectors.formats.fields import Rows, spelled
from jaxvec.vectors.space import Vectors

_HEADER = re.compile(rb"\s*(\d{1,99})[ \t]+(\d{1,99})[ \t]*(\r\n?|\n|$)")
_TEXT_ROW = re.compile(rb"[^ \t]+[ \t]+([-+\w.,]+[ -~\t]{2,}|[-+.\d]+[ \t]*)")
_BY_SUFFIX = {".npz": "npz", ".bin": "word2vec_binary", ".txt": "word2vec", ".vec": "word2vec"}
_CHUNK = 2**20
_TRUST = 32
_MOST_WORDS, _WIDEST = 2**31 - 1, 50_000
_WIDEST_SPARSE = 20_000


def read(path: Path, limit: int | None = None) -> Vectors:
    """The first `limit` rows of a file in any of the formats, compressed or not."""
    with files.reading(path) as stream:
        start = stream.read(_CHUNK)
        if start.startswith(b"PK\x03\x04"):
            vectors = npz.read(path, stream, limit)
        else:
            vectors = _read_rows(path, start.removeprefix(codecs.BOM_UTF8), stream, limit)
    if not len(vectors):
        raise JaxvecError(f"{path} holds no vectors.")
    return _without_repeats(vectors)


def _read_rows(path: Path, start: bytes, stream: IO[bytes], limit: int | None) -> Vectors:
    promised = dim = None
    line = 1
    if header := _HEADER.match(start):
        promised, dim = int(header[1]), int(header[2])
        start, line = start[header.end() :], len(header[0].splitlines()) + 1
        if promised > _MOST_WORDS or not 0 < dim <= _WIDEST:
            raise JaxvecError(
                f"{path}, line {line - 1}: the header claims {promised:,} words of dimension "
                f"{dim:,}, and the limits are {_MOST_WORDS:,} and 1 to {_WIDEST:,}."
            )
    chunks = chain([start], iter(partial(stream.read, _CHUNK), b""))
    first, second, *_ = [*islice(filter(bytes.strip, start.splitlines()), 2), b"", b""]
    if dim and first and not _is_text(first, dim):
        parts = binary.rows(path, chunks, dim, limit)
    else:
        dim = dim or max(1, len(first.split()) - 1 + _starts_blank(first, second))
        parts = text.rows(path, chunks, line, dim, limit)
    words, matrix = _joined(path, parts, min(promised or 0, limit or _MOST_WORDS), dim)
    if promised is not None:
        expected = min(promised, limit or promised)
        uncounted = len(words) == promised + 1 and words[-1] == "<unk>"  # As GloVe writes it.
        if len(words) != expected and not uncounted:
            raise JaxvecError(
                f"{path}, line {line - 1}: the header promises {promised:,} words, but it holds "
                f"{len(words):,}. Copy the file again, or correct that line."
            )
    return Vectors.unchecked(words, matrix)


def _is_text(row: bytes, dim: int) -> bool:
    """Binary data can start with a digit and a line end, but not with a whole row of numbers."""
    spellings = [row.lstrip(), b"word" + row] if row[:1].isspace() else [row]  # It may be blank.
    return any(_TEXT_ROW.fullmatch(each) and len(each.split()) > min(dim, 3) for each in spellings)


def _starts_blank(first: bytes, second: bytes) -> bool:
    """Whether the first of two rows has a word that is empty or white space."""
    return first[:1].isspace() and len(second.split()) == len(first.split()) + 1


def _joined(path: Path, parts: Iterator[Rows], expected: int, dim: int) -> Rows:
    """A header is trusted with room only once its rows have begun to bear it out."""
    words: list = []
    try:
        values = np.empty((0, dim), np.float32)
        for part in parts:
            start = len(words)
            words += part.words
            if len(words) > len(values):
                if len(words) <= expected + 1 <= _TRUST * len(words):
                    values, rows = np.empty((expected + 1, dim), np.float32), values
                    values[:start] = rows[:start]
                else:
                    values.resize((len(words) * 9 // 8, dim), refcheck=False)
            values[start : len(words)] = part.values
    except MemoryError as error:
        raise JaxvecError(
            f"{path}, line 1: {max(expected, len(words)):,} words of dimension {dim:,} do not fit "
            "in memory. Correct the header, or read fewer with --limit."
        ) from error
    return Rows(words, values[: len(words)])


def _without_repeats(vectors: Vectors) -> Vectors:
    """A word that is listed twice keeps its first row, as in gensim."""
    if len(vectors.rows) == len(vectors):
        return vectors
    first = sorted(vectors.rows.values())
    words = [vectors.words[row] for row in first]
    return Vectors.unchecked(words, vectors.matrix[first], vectors.tokenizer)


def export(vectors: Vectors, path: files.PathLike, **options: object) -> None:
    """Writes vectors so that they read back the same. The keywords are ExportOptions."""
    if not isinstance(vectors, Vectors):
        raise JaxvecError("Give Vectors to export. jaxvec.load opens a path.")
    chosen, path = ExportOptions.of(options), files.path_of(path)
    named = (_BY_SUFFIX.get(suffix.lower()) for suffix in path.suffixes[:-3:-1])
    format = chosen.format or next(filter(None, named), "word2vec")
    for output in projector.paths(path) if format == "projector" else [path]:
        files.refuse_taken(output, chosen.overwrite)
    if format == "npz":
        return npz.write(vectors, path)
    if vectors.sparse and vectors.matrix.shape[1] > _WIDEST_SPARSE:
        raise JaxvecError(
            f"These vectors are sparse, and a {format} file would hold "
            f"{vectors.matrix.shape[1]:,} numbers for each, over the limit of {_WIDEST_SPARSE:,}. "
            "Use --format=npz, or train with --model=svd."
        )
    if format == "projector":
        return projector.write(vectors, path)
    words = spelled(vectors.words, format)
    layout = binary if format == "word2vec_binary" else text
    with files.writing(path) as stream:
        if format != "glove":
            stream.write(b"%d %d\n" % vectors.matrix.shape)
        stream.writelines(layout.written(words, vectors.matrix))
    return None
