"""What vectors make of each item of an evaluation set, by gensim's protocol."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxvec._io import progress
from jaxvec.config.runtime import ScoreOptions
from jaxvec.config.tools import EncodeOptions, EvaluationOptions
from jaxvec.errors import JaxvecError
from jaxvec.evaluation import datasets
from jaxvec.vectors import search
from jaxvec.vectors.space import Vectors

Encode = Callable[..., Any]  # `jaxvec.encode`, for sets of sentences.


class Baseline(NamedTuple):
    """What `evaluate` takes in place of vectors, for word similarity."""

    similarity: Callable[[str, str], float | None]


class Set(NamedTuple):
    name: str
    kind: str  # similarity, analogy, relatedness or probe
    items: Any


class Outcome(NamedTuple):
    """For each item a cosine, or else 1 for a right answer and 0 for a wrong one.

    A probe's items are sentences, and for each of its `metrics` it gets `values` of `totals` right.
    """

    dataset: str
    values: np.ndarray  # [items]; NaN where an item is not covered
    human: np.ndarray | None = None  # [items] what the cosines should follow
    sections: np.ndarray | None = None  # [items] names
    totals: np.ndarray | None = None  # [items, metrics], as the values then are
    metrics: np.ndarray | None = None  # [metrics] names

    def only(self, chosen: np.ndarray) -> "Outcome":
        by_item = (x if x is None else x[chosen] for x in self[1:-1])
        return Outcome._make([self.dataset, *by_item, self.metrics])


READERS: dict[str, Any] = {  # By the flag that names such files.
    "similarity": datasets.read_pairs,
    "analogy": datasets.read_analogies,
    "relatedness": functools.partial(datasets.read_pairs, sentences=True),
}


def read_sets(options: ScoreOptions, encoding: str, shown: bool) -> list[Set]:
    """A set is called by its file's name, or by its whole path if another has that name."""
    given = [(kind, name) for kind in READERS for name in dict.fromkeys(getattr(options, kind))]
    paths = [datasets.located(name) for _, name in given]
    names = Counter(path.name for path in paths)
    how = encoding, options, functools.partial(progress.say, shown=shown)
    return [
        Set(path.name if names[path.name] == 1 else name, kind, READERS[kind](path, *how))
        for (kind, name), path in zip(given, paths, strict=True)
    ]


def measure(
    subject: Vectors | Baseline, sets: Sequence[Set], options: EvaluationOptions, encode: Encode
) -> list[Outcome]:
    measures = {"similarity": _cosines, "analogy": _answers}
    words = isinstance(subject, Vectors) and _Words(subject, subject.first(options.restrict_vocab))
    outcomes = []
    for name, kind, items in sets:
        if isinstance(subject, Baseline):  # It knows only how alike two words are.
            values = np.full(len(items), np.nan)
            if kind == "similarity":
                pairs = _untagged([pair[:2] for pair in items], ())
                values = np.array([subject.similarity(*pair) for pair in pairs], float)
        elif words and kind in measures:
            values = measures[kind](words, items, options)
        else:
            values = _relatedness(subject, items, options, encode)
        if kind == "analogy":
            outcomes.append(Outcome(name, values, None, np.array([q.section for q in items])))
        else:
            outcomes.append(Outcome(name, values, np.array([pair.score for pair in items])))
    return outcomes


# A part of speech after a word, as in `cat-n` in MEN, `cat_NOUN`, `cat/NN` or `cat.n.01`.
_PART_OF_SPEECH = re.compile(
    r"(?<=.)[-_./#|]([nvjars]|nn\w?|vb\w?|jj|rb|noun|propn|verb|adj|adv)([.#]\d+)?$", re.I
)


def _untagged(items: Sequence[Sequence[str]], known: Container[str]) -> Sequence[Sequence[str]]:
    """Drops the parts of speech if every word has one, unless the `known` words have them too."""
    words = {word for item in items for word in item}
    if not all(map(_PART_OF_SPEECH.search, words)):
        return items
    bare = {word: _PART_OF_SPEECH.sub("", word) for word in words}
    if (
        sum(word.lower() in known for word in words)
        > sum(x.lower() in known for x in bare.values()) / 2
    ):
        return items
    return [[bare[word] for word in item] for item in items]


class _Words(NamedTuple):
    every: Vectors
    allowed: Vectors

    def look_up(self, items: Sequence[Sequence[str]]) -> tuple[Any, np.ndarray, np.ndarray, Any]:
        """The distinct words' unit vectors, rows or -1, and which count; and the items' places.

        Case is folded. Subwords cover a word that the vocabulary lacks, not one that is left out.
        """
        folded = self.allowed.folded
        words, places = np.unique(np.array(_untagged(items, folded), object), return_inverse=True)
        found = (folded.get(word.lower(), self.allowed.find(word)) for word in words)
        rows = np.array([-1 if row is None else row for row in found])
        vectors, known = self.allowed.with_unseen(words.tolist(), rows)
        for place in np.flatnonzero(known & (rows < 0)):
            known[place] = words[place] not in self.every
        return search.unit(vectors), rows, known, places


def _row_cosines(a: Any, b: Any, known: Any) -> np.ndarray:
    return np.where(known, (a * b).astype(np.float64).sum(1), np.nan)


def _cosines(words: _Words, pairs: list, options: EvaluationOptions) -> np.ndarray:
    vectors, _, known, places = words.look_up([pair[:2] for pair in pairs])
    return _row_cosines(vectors[places[:, 0]], vectors[places[:, 1]], known[places].all(1))


def _relatedness(
    vectors: Vectors, pairs: list, options: EvaluationOptions, encode: Encode
) -> np.ndarray:
    """A pair is covered if both of its sentences have a known word."""
    if options.encoder == "ids":
        raise JaxvecError("Word ids have no cosine. Choose another --encoder.")
    how = EncodeOptions.within(options)
    encoded = encode(vectors, [each for pair in pairs for each in pair[:2]], **how)
    known = (search.inverse_lengths(encoded) > 0).reshape(-1, 2).all(1)
    encoded = search.unit(encoded)
    return _row_cosines(encoded[0::2], encoded[1::2], known)


def _answers(words: _Words, questions: list, options: EvaluationOptions) -> np.ndarray:
    """No spelling of a question's own words may be its answer."""
    terms, rows, known, places = words.look_up([question.words for question in questions])
    covered = known[places].all(1) & (rows[places[:, 3]] >= 0)
    values, vectors, places = np.full(len(places), np.nan), words.allowed, places[covered]
    if not len(places):
        return values
    spelling = np.array([vectors.folded[str(word).lower()] for word in vectors.words])
    ids = np.where(rows >= 0, spelling[rows], -1)[places]
    top = min(len(vectors), 1 + np.bincount(spelling)[ids[:, :3]].sum(1).max())
    combine = search.METHODS[options.analogy_method]
    found = spelling[vectors.searcher.best(terms, top, places[:, :3], combine)[0]]
    allowed = (found[:, :, None] != ids[:, None, :3]).all(2)
    values[covered] = allowed.any(1) & (found[np.arange(len(ids)), allowed.argmax(1)] == ids[:, 3])
    return values
