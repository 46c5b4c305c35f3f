"""Stanford GloVe's `vocab.txt` and `cooccurrence.bin`."""

import codecs
import hashlib
import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from jaxvec._io import files
from jaxvec.data.cells import Cells
from jaxvec.data.counting import Budget
from jaxvec.data.pmi import margins
from jaxvec.data.text.vocabulary import Vocabulary, Word
from jaxvec.errors import JaxvecError
from jaxvec.vectors.formats.fields import spelled
from jaxvec.vectors.formats.text import lines_of

VOCAB = "vocab.txt"
CELLS = "cooccurrence.bin"
_RECORD = np.dtype([("word", "<i4"), ("context", "<i4"), ("value", "<f8")])  # Ids start at 1.
_CORNER = 256  # The words whose cells show whether a matrix is meant to be symmetric.


def refuse_taken(folder: Path, overwrite: bool) -> None:
    for path in folder / VOCAB, folder / CELLS:
        files.refuse_taken(path, overwrite)


def write(folder: Path, vocabulary: Vocabulary, cells: Cells, overwrite: bool) -> None:
    refuse_taken(folder, overwrite)
    words = spelled(vocabulary.words, VOCAB)

    def records(first: int, band: csr_array) -> np.ndarray:
        rows = np.arange(first + 1, first + 1 + band.shape[0], dtype=np.int32)
        result = np.empty(band.nnz, _RECORD)
        result["word"], result["context"] = rows.repeat(np.diff(band.indptr)), band.indices + 1
        result["value"] = band.data
        return result

    # Nested, so that neither file is replaced until the large one is safely written.
    with (
        files.writing(folder / VOCAB, parents=True) as vocab,
        files.writing(folder / CELLS) as stream,
    ):
        vocab.writelines(b"%s %d\n" % row for row in zip(words, vocabulary.counts, strict=True))
        vocab.flush()
        for band in cells.each_band(records, workers=2):
            stream.write(band.data)


def read_vocabulary(path: Path) -> Vocabulary:
    """A word's id is its place among the rows that are not blank, as in Stanford's programs."""
    counts: dict[Word, int] = {}
    with files.reading(path) as stream:
        for number, word, times in lines_of(stream.read().removeprefix(codecs.BOM_UTF8)):
            if not times.isdigit() or len(times) > 15:
                raise JaxvecError(
                    f"{path}, line {number}: expected a word, a space and its count, in UTF-8, as "
                    "vocab_count writes them."
                )
            if word in counts:
                raise JaxvecError(f"{path}, line {number}: {word!r} is listed twice.")
            counts[word] = int(times)
    if not any(counts.values()):
        raise JaxvecError(f"{path} holds no words with counts.")
    return Vocabulary(list(counts), np.array(list(counts.values()), np.int64))


def digest(path: Path, vocabulary: Vocabulary) -> str:
    with files.reading(path) as stream:
        result = hashlib.file_digest(stream, "sha256")  # type: ignore[call-overload]
        if not stream.tell():
            raise JaxvecError(f"{path} is empty. Count the corpus again.")
        if stream.tell() % _RECORD.itemsize:
            raise JaxvecError(
                f"{path} ends inside a record: it is cut off, or is not a {CELLS} of 16-byte "
                "records. Count the corpus again."
            )
    result.update(json.dumps(vocabulary.words).encode())
    return result.hexdigest()


def runs(path: Path, words: int, budget: Budget) -> Iterator[csr_array]:
    """[V, V] matrices that add up to the file's, whose records may be in any order."""
    size = budget.tokens // 4
    with files.reading(path) as stream:
        for first in count(1, size):
            if not len(records := np.frombuffer(stream.read(size * _RECORD.itemsize), _RECORD)):
                return
            rows, columns, values = records["word"] - 1, records["context"] - 1, records["value"]
            outside = (np.minimum(rows, columns) < 0) | (np.maximum(rows, columns) >= words)
            if len(bad := np.flatnonzero(outside | ~((values >= 0) & (values < 1e30)))):
                raise JaxvecError(
                    f"{path}, record {first + bad[0]:,} is {records[bad[0]].tolist()}, but ids "
                    f"must lie in the vocabulary, 1 to {words:,}, and counts be finite and not "
                    f"negative. Give --vocab the {VOCAB} that it was counted with."
                )
            run = csr_array((values, (rows, columns)), (words, words))
            run.eliminate_zeros()
            yield run


def refuse_cut_off(path: Path, cells: Cells) -> None:
    """The format has no length or end mark, so a cut between records shows only in the counts."""
    rows, columns = margins(cells)
    size = min(_CORNER, cells.width)
    corner = np.vstack([cells.rows(row, row + 1)[:, :size].toarray() for row in range(size)])
    both = np.triu((corner > 0) & (corner.T > 0), 1)
    mirrored = np.allclose(corner[both], corner.T[both]) and len(set(corner[both])) >= 5
    # In a whole file the rows stop short only if its contexts are no words, as items after users.
    last = np.flatnonzero(rows)[-1]
    missing = columns[: last + 1].all() and np.count_nonzero(columns[last + 1 :]) >= 5
    if missing or (mirrored and not np.allclose(rows, columns, rtol=1e-9)):
        raise JaxvecError(
            f"{path} is cut off: some words occur as contexts, but their own cells are missing. "
            "Copy or count it again."
        )
