"""Records that know their lines: tokens with their documents, and runs of three sentences."""

from collections.abc import Iterator

import numpy as np

from jaxvec.data.text.corpus import LINE_END, Corpus

_TOKENS, _SENTENCES = 2**22, 2**15  # At a time.


def with_lines(ids: np.ndarray, multiple: int) -> Iterator[np.ndarray]:
    """[tokens, 2] each id, and the number of its line among those that have words.

    A line's end is repeated until the line's length is a `multiple`.
    """
    line, last_end = 0, -1
    for start in range(0, len(ids), _TOKENS):
        slab = ids[start : start + _TOKENS]
        lines, times = line + np.cumsum(slab == LINE_END, dtype=np.int32), np.ones(len(slab), int)
        ends = np.append(last_end, start + np.flatnonzero(slab == LINE_END))
        times[ends[1:] - start] += -np.diff(ends) % multiple
        yield np.stack([slab, lines], 1).repeat(times, 0)
        line, last_end = int(lines[-1]), ends[-1]


def adjacent(corpus: Corpus) -> np.ndarray:
    """[sentences + 1] whether each follows the one before. A line with no words parts them."""
    return np.concatenate([[False], np.diff(np.flatnonzero(corpus.filled)) == 1, [False]])


def triples(corpus: Corpus, length: int) -> Iterator[np.ndarray]:
    """[n, 3 × length] the start of a sentence and of those before and after it: id + 1, or 0."""
    ends, follows = np.flatnonzero(corpus.ids == LINE_END), adjacent(corpus)
    starts, middles = np.append(0, ends[:-1] + 1), np.flatnonzero(follows[:-1] | follows[1:])
    for first in range(0, len(middles), _SENTENCES):
        own = middles[first : first + _SENTENCES]
        lines = np.stack([own, own - 1, own + 1], 1).clip(0, len(ends) - 1)
        there = np.stack([own >= 0, follows[own], follows[own + 1]], 1)
        places = starts[lines, None] + np.arange(length)
        present = there[..., None] & (places < ends[lines, None])
        yield ((corpus.ids.take(places, mode="clip") + 1) * present).reshape(len(own), -1)
