"""Vector files: word2vec text and binary, and GloVe text, which is word2vec's with no header."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from jaxvec import files
from jaxvec.config import ExportOptions
from jaxvec.errors import JaxvecError
from jaxvec.text.vocabulary import Word
from jaxvec.vectors.space import Vectors, dense

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")
_TEXT_ROW = re.compile(rb"\s*\S+[ \t]+[-+\w.,]+[ -~\t]{2,}\s*|\s*\S+[ \t]+[-+.\d]+\s*")
_UNWRITABLE = re.compile("^$|[ \t\n\r\v\f\ud800-\udfff]")
_WIDEST_SPARSE = 20_000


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


def rows_of(lines: Iterable[bytes]) -> Iterator[tuple[int, Word, list[bytes]]]:
    """The number, the word and the other fields of each line that is not blank."""
    for number, line in enumerate(lines, 1):
        if fields := (line.removeprefix(codecs.BOM_UTF8) if number == 1 else line).split():
            yield number, _word(fields[0]), fields[1:]


def refuse_existing(path: Path) -> None:
    if path.exists():
        raise JaxvecError(f"{path} exists. Choose another name, or pass --overwrite.")


def spelled(words: Iterable[Word], format: str) -> list[bytes]:
    """The words as fields between spaces. Refuses those that would not read back the same."""
    spellings = Counter(map(str, words))
    for word, times in spellings.items():
        if times > 1 or _UNWRITABLE.search(word):
            raise JaxvecError(
                f"The word {word!r} is empty, repeated or has a space in it, which a "
                f"{format} file cannot hold. Rename it, or keep using the workdir."
            )
    return [word.encode() for word in spellings]


def export(vectors: Vectors, path: files.PathLike, **options: object) -> None:
    """Writes a vector file that reads back the same. The keywords are ExportOptions."""
    chosen = ExportOptions.of(options)
    path = files.path_of(path)
    if not chosen.overwrite:
        refuse_existing(path)
    words, dim = spelled(vectors.words, chosen.format), vectors.matrix.shape[1]
    if vectors.sparse and dim > _WIDEST_SPARSE:
        raise JaxvecError(
            f"These vectors are sparse, and a {chosen.format} file would hold {dim:,} numbers for "
            f"each, over the limit of {_WIDEST_SPARSE:,}. Train with --model=svd, or in Python "
            "save `vectors.matrix` with scipy.sparse.save_npz."
        )
    matrix = np.asarray(dense(vectors.matrix), "<f4")
    numbers = b" %.9g" * dim  # Nine digits give back every float32 exactly.
    with files.writing(path) as stream:
        if chosen.format != "glove":
            stream.write(b"%d %d\n" % matrix.shape)
        for word, row in zip(words, matrix, strict=True):
            if chosen.format == "word2vec_binary":
                stream.write(b"%s %s\n" % (word, row.tobytes()))
            else:
                stream.write(b"%s%s\n" % (word, numbers % tuple(row.tolist())))
