"""Packs sentences of any length into batches of a few fixed shapes, so that little is compiled.

A batch is [rows, width] places among all the words, with -1 for the `gap` around each sentence.
"""

from collections.abc import Iterator

import numpy as np

WIDTH = 96
_READ_AT_ONCE = 32 * WIDTH


def for_training(
    starts: np.ndarray, gap: int, rows: int, generator: np.random.Generator
) -> np.ndarray:
    """[batches, rows, WIDTH], shuffled. A sentence that is longer than a row is cut into parts."""
    lengths = np.diff(starts)
    parts = -(-lengths // (WIDTH - 2 * gap))
    whose = np.arange(len(parts)).repeat(parts)
    part = np.arange(len(whose)) - (parts.cumsum() - parts)[whose]
    first, end = (starts[whose] + lengths[whose] * (part + n) // parts[whose] for n in (0, 1))
    order = generator.permutation(len(first))
    return _packed(first[order], (end - first)[order], gap, rows, WIDTH)


def for_reading(starts: np.ndarray, gap: int) -> Iterator[np.ndarray]:
    """Every sentence once, and whole."""
    lengths, width, done = np.diff(starts), WIDTH, 0
    while done < lengths.max(initial=0):
        own = (done < lengths) & (lengths <= width - 2 * gap)
        if own.any():
            yield from _packed(
                starts[:-1][own], lengths[own], gap, max(1, _READ_AT_ONCE // width), width
            )
        done, width = width - 2 * gap, 4 * width if width < _READ_AT_ONCE / 2 else 2 * width


def _packed(firsts: np.ndarray, lengths: np.ndarray, gap: int, rows: int, width: int) -> np.ndarray:
    offsets, at = np.empty_like(lengths), gap
    for sentence, length in enumerate(lengths.tolist()):
        if (at - gap) % width + length + 2 * gap > width:
            at += -(at - gap) % width
        offsets[sentence] = at
        at += length + gap
    places = np.full(-(-at // (rows * width)) * rows * width, -1, np.int32)
    within = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
    places[offsets.repeat(lengths) + within] = firsts.repeat(lengths) + within
    return places.reshape(-1, rows, width)
