"""(word, context) pairs in place of windows: from a file of them, or from dependency trees."""

import dataclasses
import functools
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from jaxvec._io import delimited, files, objects
from jaxvec._io.arrays import mapped
from jaxvec._io.columns import Say, Table
from jaxvec._io.delimited import is_number
from jaxvec._io.headers import Role
from jaxvec.config.run import CorpusOptions
from jaxvec.data.text import corpus, pieces, sources, treebank, vocabulary
from jaxvec.data.text.corpus import Corpus
from jaxvec.data.text.tokenizers import TOKENIZERS
from jaxvec.data.text.treebank import Sentence
from jaxvec.data.text.vocabulary import Vocabulary
from jaxvec.errors import JaxvecError

_SLAB = 2**21
_SAMPLE = 200  # Rows that decide a file's columns.
_ROLES = (
    Role("the words", None, "words?|center|centre"),
    Role("the contexts", None, "contexts?"),
)


@dataclass(frozen=True, kw_only=True)
class Pairs(Corpus):
    """`ids` is [pairs, 2]: a word, and one of the `contexts`. A token is a pair."""

    contexts: Vocabulary

    def describe(self) -> str:
        return (
            f"Read {self.tokens_read:,} pairs; kept {len(self.ids):,} pairs of "
            f"{len(self.vocabulary.words):,} words and {len(self.contexts.words):,} contexts."
        )


def encode(
    source: Any,
    options: CorpusOptions,
    trees: bool,
    scratch: Path | None,
    say: Say = lambda text: None,
    one_vocabulary: bool = False,
) -> Pairs:
    """Of files or of an iterable of pairs; or, with `trees`, of CoNLL-U files.

    With `one_vocabulary`, the two columns share their ids, and an item is counted in both.
    """
    paths = corpus.paths_in(source)
    if trees and not paths:
        raise JaxvecError("--context=dependency reads CoNLL-U files. Give their paths.")
    pairs = (
        _read(paths, options, trees, say)
        if paths
        else map(_checked, objects.rows(source, "a list of pairs", ("word", "context")))
    )
    parts = pieces.from_lines(islice(pairs, options.max_tokens))
    unlimited = dataclasses.replace(options, max_tokens=None)
    read = corpus.from_pieces(parts, unlimited, scratch, vocabulary.every, ())
    if not len(read.ids):
        raise JaxvecError("The corpus holds no pair of a word and a context.")
    ids, seen = read.ids.reshape(-1, 3), read.vocabulary.words
    slabs = [ids[start : start + _SLAB] for start in range(0, len(ids), _SLAB)]

    def chosen(parts: Iterable[np.ndarray], options: CorpusOptions) -> tuple[Vocabulary, Any]:
        counts = sum(np.bincount(each, minlength=len(seen)) for each in parts)
        return vocabulary.choose(seen, np.asarray(counts), options)

    if one_vocabulary:
        contexts, context_ids = words, word_ids = chosen((x[:, :2].ravel() for x in slabs), options)
    else:
        uncapped = dataclasses.replace(options, max_vocab=None)
        contexts, context_ids = chosen((slab[:, 1] for slab in slabs), uncapped)
        # A word counts only with the contexts that are kept, so that it has something to learn.
        words, word_ids = chosen((x[context_ids[x[:, 1]] >= 0, 0] for x in slabs), options)
    digest = hashlib.sha256(json.dumps([words.words, contexts.words]).encode())

    def kept(slab: np.ndarray) -> np.ndarray:
        final = np.stack([word_ids[slab[:, 0]], context_ids[slab[:, 1]]], 1)
        digest.update((final := final[(final >= 0).all(1)]).data)
        return final

    if not len(ids := mapped(map(kept, slabs), 2, scratch)):
        raise JaxvecError("No pair has two items that are frequent enough. Lower --min_count.")
    fields: Any = {"ids": ids, "digest": digest.hexdigest(), "sources": paths, "vocabulary": words}
    return Pairs(**vars(read) | fields | {"tokens_read": read.tokens_read // 2}, contexts=contexts)


def of_tree(sentence: Sentence, normalised: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Levy and Goldberg (2014): a head has `modifier/relation`, and the modifier `head/relation-1`.

    As there, a preposition joins the relation that it marks: `obl:with`. It keeps its own arc too,
    so that it gets a vector. A word that is `normalised` to nothing has no arcs.
    """
    assert sentence.heads and sentence.relations
    words = list(map(normalised, sentence.words))
    arcs = list(zip(words, sentence.heads, sentence.relations, strict=True))
    marks = {head: word for word, head, relation in arcs if relation == "case" and word}
    for number, (word, head, relation) in enumerate(arcs, 1):
        if word and head and words[head - 1]:
            if relation in ("obl", "nmod") and number in marks:
                relation = f"{relation}:{marks[number]}"
            yield words[head - 1], f"{word}/{relation}"
            yield word, f"{words[head - 1]}/{relation}-1"


def _read(
    paths: list[str], options: CorpusOptions, trees: bool, say: Say
) -> Iterator[Sequence[str]]:
    @functools.cache
    def normalised(form: str) -> str:
        """A form that the tokenizer would cut up, such as `3.14`, stays one word."""
        tokens = TOKENIZERS[options.tokenizer].split(form)
        return "".join(tokens) if len(tokens) < 2 else "_".join(form.lower().split())

    for name, text in sources.texts(paths, options.encoding, raw=True):
        lines = files.lines_of(name, text)
        if not trees:
            yield from _listed(name, lines, say)
            continue
        for sentence in treebank.read(name, lines, ("heads", "relations")):
            yield from of_tree(sentence, normalised)


def _listed(name: str, lines: Iterable[str], say: Say) -> Iterator[list[str]]:
    """The rows of a file. Only a header lets it have more than two columns."""
    rows = delimited.rows(lines, delimited.counting(lambda cells: sum(map(bool, cells)) >= 2))
    first = list(islice(rows, _SAMPLE))
    table = Table.of(name, first, _ROLES, lambda cells: bool(cells[0]) and cells[0][:2] != "# ")
    places, width = table.places() if table.header else range(table.width or 2), table.width or 2
    named = [place for role in _ROLES for place in table.named(role)]
    if len(named) == 2:  # A column of numbers beside them may be counts, which must not be lost.
        places = named + [p for p in places if p not in named and table.mostly(p, is_number)]
    elif table.named(_ROLES[1]) == list(places[:1]):
        places = places[::-1]
    if len(places) != 2:
        raise JaxvecError(
            f"{name} has {len(places)} columns, and pairs have two: a word and its context. Keep "
            "only those, and repeat a row to count it again."
        )
    word, context = places
    if table.width:
        say(table.describe({_ROLES[0]: [word], _ROLES[1]: [context]}))
    for number, cells in chain(table.rows, rows):
        if delimited.width(cells) <= width <= len(cells) and cells[word] and cells[context]:
            yield [cells[word], cells[context]]
        elif cells and not cells[0].startswith("#"):
            raise JaxvecError(
                f"{name}, line {number}: expected a word and its context, not {cells!r:.60}."
            )


def _checked(given: Any) -> list:
    if len(pair := list(objects.items(given, "a word and its context in each pair"))) != 2:
        raise JaxvecError(f"Each item must be a word and its context, but one is {given!r:.60}.")
    return pair
