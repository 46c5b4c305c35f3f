"""Vector files: word2vec text and binary, and GloVe text, which is word2vec's with no header."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from jaxvec import files
from jaxvec.config import ExportOptions
from jaxvec.errors import JaxvecError
from jaxvec.text.vocabulary import Word
from jaxvec.vectors.space import Vectors

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")
_TEXT_ROW = re.compile(rb"\s*\S+[ \t]+[-+\w.,]+[ -~\t]{2,}\s*|\s*\S+[ \t]+[-+.\d]+\s*")
_UNWRITABLE = re.compile("^$|[ \t\n\r\v\f\ud800-\udfff]")


def read(path: Path) -> Vectors:
    """Reads any of the formats, compressed or not."""
    with files.reading(path) as stream:
        lines = enumerate(stream, 1)
        number, first = next((each for each in lines if each[1].strip()), (1, b""))
        first = first.removeprefix(codecs.BOM_UTF8)
        if header := _HEADER.fullmatch(first):
            promised, dim = map(int, header.groups())
            start = b""
            while not start.strip() and (line := stream.readline()):
                start, number = line, number + 1
            if not start.strip() or _is_text(start, dim):
                rows = chain([(number, start)], enumerate(stream, number + 1))
                words, matrix = _read_text(path, rows, dim)
            else:
                words, matrix = _read_binary(path, start + stream.read(), dim)
            uncounted = len(words) == promised + 1 and words[-1] == "<unk>"  # As GloVe writes it.
            if len(words) != promised and not uncounted:
                raise JaxvecError(
                    f"The header of {path} promises {promised:,} words, but it holds "
                    f"{len(words):,}. Copy the file again, or correct its first line."
                )
        else:
            dim = max(1, len(first.split()) - 1)
            words, matrix = _read_text(path, chain([(number, first)], lines), dim)
    if not words:
        raise JaxvecError(f"{path} holds no vectors.")
    if len(broken := np.flatnonzero(~np.isfinite(matrix).all(1))):
        raise JaxvecError(f"{path}: row {broken[0] + 1} ({words[broken[0]]!r}) is not finite.")
    return Vectors(words, matrix)


def _is_text(row: bytes, dim: int) -> bool:
    """Binary data can start with a digit and a line end, but not with a whole row of numbers."""
    return bool(_TEXT_ROW.fullmatch(row)) and (len(row.split()) > min(dim, 3))


def _word(raw: bytes) -> str:
    """word2vec.c cuts long words inside a character, so bad bytes are shown, not refused."""
    return raw.decode("utf-8", "backslashreplace")


def _read_text(
    path: Path, lines: Iterable[tuple[int, bytes]], dim: int
) -> tuple[list[Word], np.ndarray]:
    words: list[Word] = []
    values = bytearray()
    for number, line in lines:
        if not (fields := line.split()):
            continue
        try:
            if len(fields) != dim + 1:
                raise ValueError(f"it has {len(fields)} fields")
            values += np.array(fields[1:], np.float32).data
        except ValueError as error:
            raise JaxvecError(
                f"{path}, line {number}: expected a word and {dim} numbers between spaces, as "
                f"in a word2vec or GloVe file in UTF-8, but {error!s:.80}."
            ) from error
        words.append(_word(fields[0]))
    return words, np.frombuffer(values, np.float32).reshape(len(words), dim)


def _read_binary(path: Path, data: bytes, dim: int) -> tuple[list[Word], np.ndarray]:
    words: list[Word] = []
    values = bytearray()
    at = 0
    while (space := data.find(b" ", at)) >= 0 and space + 1 + 4 * dim <= len(data):
        words.append(_word(data[at:space].lstrip(b"\n")))
        at = space + 1 + 4 * dim
        values += data[space + 1 : at]
    if data[at:].strip():
        raise JaxvecError(
            f"{path} ends inside row {len(words) + 1:,}, read as word2vec binary of "
            f"dimension {dim:,}. It is cut off, or its header is wrong."
        )
    return words, np.frombuffer(values, "<f4").reshape(len(words), dim)


def export(vectors: Vectors, path: files.PathLike, **options: object) -> None:
    """Writes a vector file that reads back the same. The keywords are ExportOptions."""
    chosen = ExportOptions.of(options)
    path = files.path_of(path)
    if path.exists() and not chosen.overwrite:
        raise JaxvecError(f"{path} exists. Choose another name, or pass --overwrite.")
    words = Counter(map(str, vectors.words))
    for word, times in words.items():
        if times > 1 or _UNWRITABLE.search(word):
            raise JaxvecError(
                f"The word {word!r} is empty, repeated or has a space in it, which a "
                f"{chosen.format} file cannot hold. Rename it, or keep using the workdir."
            )
    matrix = np.asarray(vectors.matrix, "<f4")
    numbers = b" %.9g" * matrix.shape[1]  # Nine digits give back every float32 exactly.
    with files.writing(path) as stream:
        if chosen.format != "glove":
            stream.write(b"%d %d\n" % matrix.shape)
        for word, row in zip(words, matrix, strict=True):
            if chosen.format == "word2vec_binary":
                stream.write(b"%s %s\n" % (word.encode(), row.tobytes()))
            else:
                stream.write(b"%s%s\n" % (word.encode(), numbers % tuple(row.tolist())))
