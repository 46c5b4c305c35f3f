"""The encoded corpus: text read once into a memory-mapped file of word ids."""

import dataclasses
import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import pyarrow as pa

from jaxvec._io import files, objects, threads
from jaxvec._io.files import PathLike
from jaxvec.config.run import CorpusOptions
from jaxvec.data.text import phrases, pieces, sources, vocabulary
from jaxvec.data.text.phrases import Passes
from jaxvec.data.text.tokenizers import TOKENIZERS, Tokenizer
from jaxvec.data.text.vocabulary import Vocabulary, Word
from jaxvec.errors import JaxvecError

LINE_END = -1
_THREADS = 2  # About half the work holds the interpreter's lock, so more would only use memory.
_SLAB = 2**22


@dataclass(frozen=True)
class Corpus:
    """Word ids in reading order. LINE_END follows each line, and no line is empty."""

    ids: np.ndarray  # [tokens + lines] int32
    vocabulary: Vocabulary
    longest_line: int
    typical_line: float  # The mean length of the line that a token is in.
    tokens_read: int  # Before rare words were dropped, like `words_read`.
    words_read: int
    changes: pieces.Changes
    digest: str  # SHA-256 of the ids and the words
    filled: np.ndarray  # [lines read] booleans: those that kept a word, and so are in `ids`
    phrases: Passes = ()
    sources: list[str] | None = None  # The paths that it was read from.

    @property
    def tokens(self) -> int:
        return int(self.vocabulary.counts.sum())

    def describe(self) -> str:
        """The counts, and what the tokenizer changed."""
        text = (
            f"Read {self.tokens_read:,} tokens of {self.words_read:,} words; "
            f"kept {self.tokens:,} tokens of {len(self.vocabulary.words):,} words."
        )
        if self.phrases:
            text += f"\nPhrases join {sum(map(len, self.phrases)):,} pairs of words."
        total, changed, examples = self.changes
        if not changed:
            return f"{text}\nNormalising changed nothing."
        shown = ", ".join(f"{before!r} -> {after!r}" for before, after in examples)
        share = f"{changed:,} of the {total:,} strings between spaces"
        return f"{text}\nNormalising changed {share}, such as {shown}."


Source = PathLike | Sequence[PathLike] | Iterable[Iterable[Word]] | Corpus


def paths_in(source: object) -> list[str] | None:
    """The paths that a source names, or None if it holds token lists."""
    if isinstance(source, Corpus):
        return source.sources
    given = source if isinstance(source, list | tuple) and source else [source]
    paths = [os.fspath(each) for each in given if isinstance(each, str | os.PathLike)]
    return paths if len(paths) == len(given) else None


def encode(
    source: Source,
    options: CorpusOptions,
    scratch: Path | None = None,
    choose: vocabulary.Chooser = vocabulary.choose,
    known: Passes = (),
    between: str = "",
) -> Corpus:
    """Reads `source` once. The id file lies in `scratch`, and is gone when the corpus is.

    `known` phrases are joined in place of new ones, and `between` is put after each file.
    """
    paths = paths_in(source)
    if not paths and not isinstance(source, Iterable) and not objects.is_table(source):
        raise JaxvecError(f"A corpus is a path or an iterable of token lists, not {source!r:.60}.")

    def checked(seen: Sequence[Word], *rest: Any) -> Any:
        if not seen:
            name = " ".join(["The corpus", *(paths or [])])
            raise JaxvecError(f"{name} holds no words. Give --corpus some text.")
        return choose(seen, *rest)

    if paths:
        parts = tokenized(
            sources.texts(paths, options.encoding, between), TOKENIZERS[options.tokenizer]
        )
    else:
        parts = map(_no_records, pieces.from_lines(cast(Iterable, source)))
    return dataclasses.replace(from_pieces(parts, options, scratch, checked, known), sources=paths)


def _no_records(part: pieces.Piece) -> pieces.Piece:
    """Refuses rows of a text and its label, whose whole texts would become words."""
    ends = np.flatnonzero(part.indices == len(part.distinct) - 1)
    if len(ends) < 2 or not 1 < ends[0] < 5 or (np.diff(ends) != ends[0] + 1).any():
        return part
    columns = part.indices.reshape(len(ends), -1)[:100, :-1].T
    words = np.array([[len(str(part.distinct[at]).split()) for at in each] for each in columns])
    labelled = (words.max(1) == 1) & [len(set(each)) <= 20 for each in columns]
    if (words.mean(1) >= 3).any() and labelled.any():
        raise JaxvecError(
            f"Each line seems to be a text with its label, as {part.distinct[: ends[0]]!r:.80}. "
            "Give each text's tokens alone, as text.split()."
        )
    return part


def tokenized(texts: sources.Texts, tokenizer: Tokenizer) -> Iterator[pieces.Piece]:
    parts = sources.pieces(texts, tokenizer.boundaries)
    return threads.mapped(lambda text: pieces.from_text(text, tokenizer), parts, _THREADS)


def from_pieces(
    parts: Iterable[pieces.Piece],
    options: CorpusOptions,
    scratch: Path | None,
    choose: vocabulary.Chooser,
    known: Passes,
) -> Corpus:
    with files.scratch_file(scratch) as file:
        seen, counts, changes = _write_provisional(pieces.first(parts, options.max_tokens), file)
        read = int(counts.sum()), len(seen)
        if seen and (known or options.phrases):
            seen, counts, known = phrases.joined(file, seen, counts, options, known)
        chosen, final_ids = choose(seen, counts, options)
        longest_line, typical_line, filled = _rewrite(file, final_ids)
        file.seek(0)
        digest = hashlib.file_digest(cast(Any, file), "sha256")
        digest.update(json.dumps(chosen.words).encode())
        ids = np.asarray(np.memmap(file, np.int32, "r") if filled.any() else [], np.int32)
    pa.default_memory_pool().release_unused()
    return Corpus(
        ids, chosen, longest_line, typical_line, *read, changes, digest.hexdigest(), filled, known
    )


def _write_provisional(
    parts: Iterable[pieces.Piece], file: IO[bytes]
) -> tuple[list[Word], np.ndarray, pieces.Changes]:
    """Numbers words as they appear, from 1; 0 is a line end. Returns them and their counts."""
    numbers: defaultdict[Word | None, int] = defaultdict(count(1).__next__, {None: 0})
    counts = np.zeros(1, np.int64)
    changes = pieces.Changes()
    for part in parts:
        ids = np.fromiter(map(numbers.__getitem__, part.distinct), np.int32, len(part.distinct))
        if len(numbers) > len(counts):
            counts = np.pad(counts, (0, len(numbers)))
        np.add.at(counts, ids, np.bincount(part.indices, minlength=len(ids)))
        file.write(ids.take(part.indices).data)
        changes = changes.plus(part.changes)
    return cast(list[Word], list(numbers)[1:]), counts[1 : len(numbers)], changes


def _rewrite(file: IO[bytes], final_ids: np.ndarray) -> tuple[int, float, np.ndarray]:
    """Puts final ids in place, less rare words and empty lines.

    Gives the lengths of the longest and of a typical line, and `filled`.
    """
    filled = [np.zeros(0, bool)]
    lookup = np.insert(final_ids, 0, LINE_END)
    read = written = longest = open_line = tokens = squares = 0
    file.seek(0)
    while slab := file.read(_SLAB):
        read += len(slab)
        ids = lookup.take(np.frombuffer(slab, np.int32))
        ids = ids[ids != vocabulary.DROPPED]
        ends = np.flatnonzero(ids == LINE_END)
        lengths = np.diff(ends, prepend=-1 - open_line, append=len(ids)) - 1
        longest, open_line = max(longest, int(lengths.max())), int(lengths[-1])
        filled.append((ended := lengths[:-1]) > 0)
        tokens, squares = tokens + ended.sum(), squares + np.square(ended, dtype=float).sum()
        file.seek(written)
        written += file.write(np.delete(ids, ends[ended == 0]).data)
        file.seek(read)
    file.truncate(written)
    return longest, float(squares / max(1, tokens)), np.concatenate(filled)
