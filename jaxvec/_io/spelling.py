"""Suggestions for a misspelt word, flag or option."""

from collections.abc import Iterable


def closest(typed: str, known: Iterable[str], count: int = 1) -> list[str]:
    """Up to `count` of the `known` strings that are spelled much like `typed`, nearest first."""
    from rapidfuzz import fuzz, process

    found = process.extract(
        typed, list(known), scorer=fuzz.ratio, processor=str.lower, limit=count, score_cutoff=66
    )
    return [spelling for spelling, *_ in found]
