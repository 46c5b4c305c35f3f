"""Turns a piece of text, or a run of token lists, into its distinct tokens and their order."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxvec._io import objects
from jaxvec.data.text.tokenizers import Tokenizer
from jaxvec.data.text.vocabulary import Word
from jaxvec.errors import JaxvecError

_PIECE_TOKENS = 2**20
_NEWLINE = "\0"  # Stands for a line end among the tokens; no text that we accept holds it.


class Changes(NamedTuple):
    """What the tokenizer did to the strings between spaces."""

    total: int = 0
    changed: int = 0
    examples: tuple[tuple[str, str], ...] = ()  # (before, after) for a few frequent ones

    def plus(self, other: "Changes") -> "Changes":
        examples = self.examples or other.examples
        return Changes(self.total + other.total, self.changed + other.changed, examples)


class Piece(NamedTuple):
    """The tokens `distinct[i] for i in indices`, in which None ends a line."""

    distinct: list[Word | None]
    indices: np.ndarray  # [n] int32
    changes: Changes = Changes()


def from_text(text: str, tokenizer: Tokenizer) -> Piece:
    """Splits at spaces in Arrow, so that the tokenizer sees only distinct, unusual strings."""
    spaced = pa.array([text.replace("\n", f" {_NEWLINE} ")], pa.large_string())
    coded = pc.ascii_split_whitespace(spaced).flatten().dictionary_encode()
    strings, indices = coded.dictionary, coded.indices.to_numpy()
    counts = np.bincount(indices, minlength=len(strings))
    blank = pc.is_in(strings, pa.array(["", _NEWLINE], pa.large_string()))
    unusual = pc.invert(pc.or_(blank, pc.match_substring_regex(strings, tokenizer.unchanged)))

    before = strings.filter(unusual).to_pylist()
    after = [" ".join(tokenizer.split(string)) for string in before]
    changed = counts[np.asarray(unusual)] * np.fromiter(map(operator.ne, before, after), bool)
    frequent = [i for i in np.argsort(-changed, kind="stable")[:3] if changed[i]]
    changes = Changes(
        int(counts[~np.asarray(blank)].sum()),
        int(changed.sum()),
        tuple((before[i][:20], after[i][:20]) for i in frequent),
    )

    if changes.changed:
        strings = pc.replace_with_mask(strings, unusual, pa.array(after, pa.large_string()))
        lists = pc.split_pattern(strings, " ")
        coded = lists.flatten().dictionary_encode()
        strings = coded.dictionary
        spelled = pa.ListArray.from_arrays(lists.offsets, coded.indices)
        indices = spelled.take(indices).flatten().to_numpy()

    distinct = strings.to_pylist()
    if (newline := strings.index(_NEWLINE).as_py()) >= 0:
        distinct[newline] = None
    if (empty := strings.index("").as_py()) >= 0:
        del distinct[empty]
        indices = indices[indices != empty]
        indices -= indices > empty
    return Piece(distinct, indices, changes)


def first(parts: Iterable[Piece], tokens: int | None) -> Iterator[Piece]:
    """The pieces up to that many tokens. The rest is never read."""
    for part in parts:
        if tokens is None:
            yield part
            continue
        places = np.flatnonzero(np.array([w is not None for w in part.distinct])[part.indices])
        if len(places) >= tokens:
            used, indices = np.unique(part.indices[: places[tokens - 1] + 1], return_inverse=True)
            distinct = [*(part.distinct[each] for each in used), None]
            yield Piece(distinct, np.append(indices, len(used)), part.changes)
            return
        yield part
        tokens -= len(places)


def from_lines(lines: Iterable[Iterable[Word]]) -> Iterator[Piece]:
    """Takes tokens verbatim, and reads `lines` once."""
    tokens: list[object] = []
    ends: list[int] = []
    for line in objects.items(lines, "an iterable of token lists", any_order=True):
        if type(line) is not list and isinstance(objects.scalar(line), str | bytes):
            raise JaxvecError(
                f"Each line of a corpus must be a list of tokens, but one is {line!r:.60}. "
                "Split it first, or pass the path of a text file."
            )
        tokens.extend(objects.items(line, "a list of tokens for each line", any_order=True))
        ends.append(len(tokens))
        if len(tokens) + len(ends) >= _PIECE_TOKENS:
            yield _from_tokens(tokens, ends)
            tokens, ends = [], []
    yield _from_tokens(tokens, ends)


def _from_tokens(tokens: list, ends: list[int]) -> Piece:
    numbers: defaultdict[Word, int] = defaultdict(count().__next__)
    try:
        try:
            indices = np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens))
        except TypeError:  # JAX's numbers cannot be hashed.
            plain = map(objects.scalar, tokens)
            indices = np.fromiter(map(numbers.__getitem__, plain), np.int32, len(tokens))
        words = list(map(_word, numbers))
    except TypeError as error:
        raise JaxvecError(f"Tokens must be strings or integers: {error}.") from error
    return Piece([*words, None], np.insert(indices, np.array(ends, int), len(words)))


def _word(token: Any) -> Word:
    if isinstance(token := objects.scalar(token), bool):
        raise TypeError("a row of booleans marks items, and does not list them")
    return str(token) if isinstance(token, str) else operator.index(token)


def respelled(part: Piece, spell: Callable[[Word], list[Word]]) -> Piece:
    """With the one or more tokens that `spell` gives in place of each."""
    spelled = [[None] if word is None else spell(word) for word in part.distinct]
    starts = np.cumsum([0, *map(len, spelled)], dtype=np.int32)
    places = pa.ListArray.from_arrays(starts, np.arange(starts[-1], dtype=np.int32))
    distinct: list[Word | None] = [word for words in spelled for word in words]
    return Piece(distinct, places.take(part.indices).flatten().to_numpy())
