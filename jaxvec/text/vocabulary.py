"""Chooses the words that get vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxvec.config import CorpusOptions
from jaxvec.errors import JaxvecError

Word = str | int

DROPPED = -2


class Vocabulary(NamedTuple):
    """Words by falling count, ties in order of first appearance. A word's id is its place."""

    words: list[Word]
    counts: np.ndarray  # [V] int64


def choose(
    seen: Sequence[Word], counts: np.ndarray, options: CorpusOptions
) -> tuple[Vocabulary, np.ndarray]:
    """The vocabulary, and for each word in `seen` its id there, or DROPPED."""
    order = np.argsort(-counts, kind="stable")
    kept = order[counts[order] >= options.min_count]
    if not len(kept):
        raise JaxvecError(
            f"--min_count={options.min_count} leaves no words: the most frequent one has a "
            f"count of {counts.max()}. Lower --min_count, or use more text."
        )
    kept = kept[: options.max_vocab]
    unknown = None
    if options.unknown is not None and len(kept) < len(seen):
        if options.unknown not in seen:
            seen, counts = [*seen, options.unknown], np.append(counts, 0)
        unknown = seen.index(options.unknown)
        kept = kept[kept != unknown][: options.max_vocab and options.max_vocab - 1]
        counts = counts.copy()
        counts[unknown] = counts.sum() - counts[kept].sum()
        kept = np.append(kept, unknown)
        kept = kept[np.argsort(-counts[kept], kind="stable")]
    ids = np.full(len(seen), DROPPED, np.int32)
    ids[kept] = np.arange(len(kept))
    if unknown is not None:
        ids[ids == DROPPED] = ids[unknown]
    return Vocabulary([seen[index] for index in kept.tolist()], counts[kept]), ids
