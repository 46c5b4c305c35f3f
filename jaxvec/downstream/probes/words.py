"""What the tagger and the parser see of each word: its vector, and features of its spelling."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from jax import Array

from jaxvec.data.randomness import dropout
from jaxvec.data.text.treebank import Sentence
from jaxvec.vectors.search import unit
from jaxvec.vectors.space import Vectors

_RARE, _GAP = 0, 1  # Rows of the features' table, before those that have names.
_ENDINGS = 2, 3  # Their places among the features.
_FEATURE_WIDTH = 48


def features(word: str, has_vector: bool) -> list[str]:
    """Its shape, as `Xxx-d` for `Apollo-11`; how it ends; and whether it has a vector."""
    marks = (
        "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word
    )
    shape, lower = re.sub(r"(.)\1{2,}", r"\1\1", "".join(marks))[:8], word.lower()
    return [
        f"shape={shape}",
        f"start={shape[:1]}{has_vector:d}",
        f"end={lower[-2:]}",
        f"ending={lower[-3:]}",
    ]


def rows_of(vectors: Vectors, words: Sequence[str]) -> np.ndarray:
    """As the corpus was normalised, or else in any letter case, or else -1."""
    found = ((vectors.find(word), word) for word in words)
    return np.array([vectors.folded.get(w.lower(), -1) if r is None else r for r, w in found], int)


def distinct(sentences: Sequence[Sentence]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(each.words for each in sentences)))


class Inputs(NamedTuple):
    """Of a batch [n, L], or of each distinct word."""

    vectors: Any  # [..., d] of length √d, whatever the scale of their model; zeros if there is none
    features: Any  # [..., F] rows
    tuned: Any  # [...] 1 + the place among the fine-tuned words, or 0


class Words(NamedTuple):
    table: Inputs  # The last row is the gap's.
    ids: np.ndarray  # [words + 1] rows of that table, so that place -1 is the gap
    tags: np.ndarray | None  # [words + 1] more features
    starts: np.ndarray  # [sentences + 1]

    @classmethod
    def of(cls, facts: dict[str, Any], vectors: Vectors, sentences: Sequence[Sentence]) -> "Words":
        words = distinct(sentences)
        rows = rows_of(vectors, words)
        table, known = vectors.with_unseen(words, rows)
        table = unit(table) * known[:, None] * table.shape[1] ** 0.5
        places = {name: row for row, name in enumerate(facts["features"], _GAP + 1)}
        named = [*map(features, words, known.tolist())]
        own = [[places.get(name, _RARE) for name in names] for names in named]
        tuned = {row: place for place, row in enumerate(facts["tuned"], 1)}
        inputs = Inputs(
            np.pad(table, [(0, 1), (0, 0)]),
            np.array([*own, [_GAP] * len(features("", False))], np.int32),
            np.array([tuned.get(row, 0) for row in [*rows.tolist(), -1]], np.int32),
        )
        numbers = {word: number for number, word in enumerate(words)}
        ids = [numbers[word] for each in sentences for word in each.words]
        tags = None
        if facts["tags"]:
            given = (places.get(f"tag={t}", _RARE) for each in sentences for t in each.tags or ())
            tags = np.array([*given, _GAP], np.int32)
        starts = np.cumsum([0, *(len(each.words) for each in sentences)])
        return cls(inputs, np.array([*ids, -1]), tags, starts)

    @property
    def covered(self) -> tuple[int, int]:
        return int(self.table.vectors.any(1)[self.ids].sum()), int(self.starts[-1])

    def at(self, places: np.ndarray) -> Inputs:
        inputs = Inputs(*(each[self.ids[places]] for each in self.table))
        if self.tags is None:
            return inputs
        return inputs._replace(features=np.dstack([inputs.features, self.tags[places]]))

    def split(self, values: np.ndarray) -> list[list]:
        """From one for each word, a list for each sentence."""
        listed, cuts = values.tolist(), self.starts.tolist()
        return [listed[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]


def collect_facts(vectors: Vectors, train: Sequence[Sentence], tags: bool, fine_tune: bool) -> dict:
    """The features that at least two words of the training text have, and the rows to tune."""
    counts = Counter(chain.from_iterable(each.words for each in train))
    rows, seen = rows_of(vectors, list(counts)), Counter[str]()
    for word, count in counts.items():
        seen.update(dict.fromkeys([*features(word, True), *features(word, False)], count))
    seen.update(f"tag={tag}" for each in train for tag in each.tags or () if tags)
    return {
        "features": [name for name, count in seen.items() if count > 1],
        "tuned": np.unique(rows[rows >= 0]).tolist() if fine_tune else [],
        "tags": tags,
    }


class Embedder(nn.Module):
    """Fine-tuning learns what to add to a vector, so the user's vectors never change."""

    features: int
    tuned: int

    @classmethod
    def of(cls, facts: dict[str, Any]) -> "Embedder":
        return cls(len(facts["features"]), len(facts["tuned"]))

    @nn.compact
    def __call__(self, inputs: Inputs, rate: float, key: Array | None) -> Array:
        """In training, endings are hidden at this `rate`, or they would name the word."""
        vectors, start = inputs.vectors, nn.initializers.zeros
        if self.tuned:
            moves = nn.Embed(self.tuned + 1, vectors.shape[-1], embedding_init=start, name="moves")
            vectors += moves(inputs.tuned) * (inputs.tuned > 0)[..., None]
        start = nn.initializers.normal(0.05)
        table = nn.Embed(self.features + 2, _FEATURE_WIDTH, embedding_init=start, name="features")
        rows = list(jnp.unstack(inputs.features, axis=-1))
        for place in _ENDINGS if key is not None else ():
            shown = dropout(jnp.ones(rows[place].shape), rate, key, 100 + place) > 0
            rows[place] = jnp.where(shown, rows[place], _RARE)
        # The factor lets a feature, which is seldom seen, learn as fast as the dense weights.
        spelling = 5 * sum(table(each) for each in rows)
        return jnp.concatenate([vectors, spelling], -1)
