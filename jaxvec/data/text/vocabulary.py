"""Chooses the words that get vectors."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

import numpy as np

from jaxvec.config.run import CorpusOptions
from jaxvec.errors import JaxvecError

Word = str | int

DROPPED = -2


class Vocabulary(NamedTuple):
    """Words by falling count, ties in order of first appearance. A word's id is its place."""

    words: list[Word]
    counts: np.ndarray  # [V] int64


# From the words seen and their counts to the vocabulary, and each one's id there or DROPPED.
Chooser = Callable[[Sequence[Word], np.ndarray, CorpusOptions], tuple[Vocabulary, np.ndarray]]


def choose(
    seen: Sequence[Word], counts: np.ndarray, options: CorpusOptions, old: np.ndarray | None = None
) -> tuple[Vocabulary, np.ndarray]:
    """The frequent words, and all that are marked as `old`, which `max_vocab` does not count."""
    order = np.argsort(-counts, kind="stable")
    old = np.zeros(len(seen), bool) if old is None else old
    kept = order[(counts[order] >= options.min_count) | (old & (counts > 0))[order]]
    if not len(kept):
        raise JaxvecError(
            f"--min_count={options.min_count} leaves no words: the most frequent one has a "
            f"count of {counts.max()}. Lower --min_count, or use more text."
        )
    room = options.max_vocab or len(seen) + 1

    def within(words: np.ndarray, room: int) -> np.ndarray:
        return words[old[words] | (np.cumsum(~old[words]) <= room)]

    kept = within(kept, room)
    unknown = None
    if options.unknown is not None and len(kept) < len(seen):
        if options.unknown not in seen:
            seen, counts = [*seen, options.unknown], np.append(counts, 0)
        unknown = seen.index(options.unknown)
        kept = within(kept[kept != unknown], room - 1)
        counts = counts.copy()
        counts[unknown] = counts.sum() - counts[kept].sum()
        kept = np.append(kept, unknown)
        kept = kept[np.argsort(-counts[kept], kind="stable")]
    ids = np.full(len(seen), DROPPED, np.int32)
    ids[kept] = np.arange(len(kept))
    if unknown is not None:
        ids[ids == DROPPED] = ids[unknown]
    return Vocabulary([seen[index] for index in kept.tolist()], counts[kept]), ids


def every(
    seen: Sequence[Word], counts: np.ndarray, options: CorpusOptions
) -> tuple[Vocabulary, np.ndarray]:
    """All words, in the order that they appear."""
    return Vocabulary(list(seen), counts), np.arange(len(seen), dtype=np.int32)


def grown(old: Container[str]) -> Chooser:
    """Keeps an earlier run's words, however rare they are now."""
    return lambda seen, counts, options: choose(
        seen, counts, options, np.array([str(word) in old for word in seen])
    )


def fixed(words: list[Word]) -> Chooser:
    """Numbers other text as a run's corpus was. Its counts are then in no order."""
    known = {str(word): index for index, word in enumerate(words)}

    def chooser(
        seen: Sequence[Word], counts: np.ndarray, options: CorpusOptions
    ) -> tuple[Vocabulary, np.ndarray]:
        other = DROPPED if options.unknown is None else known.get(options.unknown, DROPPED)
        ids = np.array([known.get(str(word), other) for word in seen], np.int32)
        if not (kept := ids != DROPPED).any():
            raise JaxvecError("The --held_out text has no word of the vocabulary.")
        return Vocabulary(
            words, np.bincount(ids[kept], counts[kept], len(words)).astype(np.int64)
        ), ids

    return chooser
