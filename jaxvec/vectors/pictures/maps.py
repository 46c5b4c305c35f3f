"""Chooses the words of a map, and lays them out in the plane."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jaxvec.data.text.vocabulary import Word
from jaxvec.errors import JaxvecError
from jaxvec.vectors.search import dense, unit
from jaxvec.vectors.space import Vectors

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
PLAIN = "#555555"

_DIRECTIONS = 50  # That t-SNE starts from.
_MOST_DENSE = 2**24


class Picked(NamedTuple):
    rows: list[int]
    colours: list[str]
    arrows: list[tuple[int, int]]  # Places in `rows`.


class Map(NamedTuple):
    picked: Picked
    labels: list[str]
    points: np.ndarray  # [n, 2]
    axes: list[str]  # Their names, if they mean something.


def pick(
    vectors: Vectors, words: Sequence[Word], chains: list[list[Word]], neighbors: int, top: int
) -> Picked:
    """A colour marks a place in a chain, or else a chosen word with its neighbours."""
    colours: dict[int, int | None] = {}
    for chain in chains:
        if len(chain) < 2:
            raise JaxvecError(f"An arrow needs two or more words, as big,bigger, not {chain}.")
        for place, word in enumerate(chain):
            colours.setdefault(vectors.index(word), place)
    for place, word in enumerate(words):
        colours.setdefault(vectors.index(word), place if neighbors else 0)
    if neighbors and not colours:
        raise JaxvecError("--neighbors needs chosen words.")
    chosen = dict(colours) if neighbors else {}
    near = vectors.neighbors([vectors.words[row] for row in chosen], neighbors)
    for colour, answers in zip(chosen.values(), near, strict=True):
        for word, _ in answers:
            colours.setdefault(vectors.index(word), colour)
    for row in range(min(top, len(vectors))):
        colours.setdefault(row, None)
    places = {row: place for place, row in enumerate(colours)}
    arrows = (pairwise(places[vectors.index(word)] for word in chain) for chain in chains)
    return Picked(
        list(colours),
        [PLAIN if each is None else COLOURS[each % len(COLOURS)] for each in colours.values()],
        [arrow for chain in arrows for arrow in chain],
    )


def lay_out(vectors: Vectors, picked: Picked, kind: str, seed: int) -> Map:
    """Of the unit vectors, so that distance follows cosine."""
    from sklearn.decomposition import PCA

    rows = unit(vectors.matrix[picked.rows])
    count, dim = rows.shape
    labels = [_visible(str(vectors.words[row])) for row in picked.rows]
    if not abs(rows.max(0) - rows.min(0)).max():
        raise JaxvecError("These words all have the same direction, so there is nothing to map.")
    if count * dim <= _MOST_DENSE or count <= _DIRECTIONS:
        rows = dense(rows)
    pca = PCA(min(2 if kind == "pca" else _DIRECTIONS, count, dim), random_state=seed)
    points = pca.fit_transform(rows)
    points = np.pad(points, [(0, 0), (0, max(0, 2 - points.shape[1]))])
    if kind == "pca":
        shares = [*pca.explained_variance_ratio_, 0][:2]
        axes = [f"component {n} ({share:.0%} of variance)" for n, share in enumerate(shares, 1)]
        return Map(picked, labels, points, axes)
    from sklearn.manifold import TSNE

    tsne = TSNE(perplexity=min(30, max(1, (count - 1) / 4)), random_state=seed)
    return Map(picked, labels, tsne.fit_transform(points), [])


def _visible(word: str) -> str:
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in word[:40])
    if not shown.strip():
        return repr(word)
    return f"{shown}…" if len(word) > 40 else shown
