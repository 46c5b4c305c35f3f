"""What vectors make of each item of an evaluation set, by gensim's protocol."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxvec.config import ScoreOptions
from jaxvec.evaluation import datasets
from jaxvec.vectors import search
from jaxvec.vectors.space import Vectors


class Set(NamedTuple):
    name: str
    kind: str  # similarity or analogy
    items: list


class Outcome(NamedTuple):
    """For each item a cosine, or else 1 for a right answer and 0 for a wrong one."""

    dataset: str
    values: np.ndarray  # [items]; NaN where an item is not covered
    human: np.ndarray | None = None  # [items] what the cosines should follow
    sections: np.ndarray | None = None  # [items] names

    def only(self, chosen: np.ndarray) -> "Outcome":
        return Outcome._make([self.dataset, *(x if x is None else x[chosen] for x in self[1:])])


def read_sets(options: ScoreOptions, encoding: str) -> list[Set]:
    """A set is called by its file's name, or by its whole path if another has that name."""
    readers: Any = {"similarity": datasets.read_pairs, "analogy": datasets.read_analogies}
    given = [(kind, name) for kind in readers for name in dict.fromkeys(getattr(options, kind))]
    paths = [datasets.located(name) for _, name in given]
    names = Counter(path.name for path in paths)
    return [
        Set(path.name if names[path.name] == 1 else name, kind, readers[kind](path, encoding))
        for (kind, name), path in zip(given, paths, strict=True)
    ]


def measure(vectors: Vectors, sets: Sequence[Set], options: ScoreOptions) -> list[Outcome]:
    vectors = vectors.first(options.restrict_vocab)
    # Case is folded, and the first (most frequent) spelling stands for all.
    first: dict[str, int] = {}
    spelling = np.array([first.setdefault(str(w).lower(), r) for r, w in enumerate(vectors.words)])

    def rows(items: Sequence[Sequence[str]]) -> np.ndarray:
        """[items, words] rows; -1 for an unknown word."""
        words = {word for item in items for word in item}
        found = {w: first[w.lower()] if w.lower() in first else vectors.find(w) for w in words}
        return np.array([[-1 if found[w] is None else found[w] for w in item] for item in items])

    outcomes = []
    for name, kind, items in sets:
        ids = rows([item[:2] if kind == "similarity" else item.words for item in items])
        known, values = ids.min(1) >= 0, np.full(len(ids), np.nan)
        if kind == "similarity":
            a, b = (search.unit(vectors.matrix[side]) for side in ids[known].T)
            values[known] = (a * b).astype(np.float64).sum(1)
            outcomes.append(Outcome(name, values, np.array([pair.score for pair in items])))
        else:
            values[known] = _right(vectors, spelling, ids[known], options.analogy_method)
            outcomes.append(Outcome(name, values, None, np.array([q.section for q in items])))
    return outcomes


def _right(vectors: Vectors, spelling: np.ndarray, ids: np.ndarray, method: str) -> np.ndarray:
    """For [n, 4] rows. No spelling of a question's own words may be its answer."""
    if not len(ids):
        return np.zeros(0)
    ids = spelling[ids]
    distinct, questions = np.unique(ids[:, :3], return_inverse=True)
    top = min(len(vectors), 1 + np.bincount(spelling)[ids[:, :3]].sum(1).max())
    terms = search.unit(vectors.matrix[distinct])
    found = spelling[vectors.searcher.best(terms, top, questions, search.METHODS[method])[0]]
    allowed = (found[:, :, None] != ids[:, None, :3]).all(2)
    return allowed.any(1) & (found[np.arange(len(ids)), allowed.argmax(1)] == ids[:, 3])
