"""A task's metrics. Each is a ratio of two sums over sentences, so those can be resampled."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes.entities import spans

Tallies = dict[str, np.ndarray]  # For each metric, [2, sentences]: what is right, and out of what.

MAIN = {"ner": ["f1"], "pos": ["accuracy"], "classify": ["accuracy"], "parse": ["las", "uas"]}


def tallies(task: str, gold: Sequence[Sentence], found: Sequence[Sentence]) -> Tallies:
    pairs = list(zip(gold, found, strict=True))
    if task == "ner":
        return _entities(pairs)
    if task == "parse":
        views = {"uas": lambda s: s.heads, "las": _labelled_arcs}
    else:
        views = {"accuracy": lambda s: s.tags if task == "pos" else s.labels}

    def counted(right: Sequence, given: Sequence) -> tuple[int, int]:
        return sum(a == b for a, b in zip(right, given, strict=True)), len(right)

    return {
        n: np.transpose([counted(view(a), view(b)) for a, b in pairs]) for n, view in views.items()
    }


def _labelled_arcs(sentence: Sentence) -> list[tuple[int, str]]:
    """As in the CoNLL 2018 shared task, a relation's subtype does not count."""
    relations = (label.partition(":")[0] for label in sentence.relations or ())
    return list(zip(sentence.heads or (), relations, strict=True))


def _entities(pairs: Sequence[tuple[Sentence, Sentence]]) -> Tallies:
    """An entity is right if its type and both its ends are."""
    counts = Counter[tuple[str, int, int]]()
    for place, pair in enumerate(pairs):
        gold, found = (set(spans(each.labels or ())) for each in pair)
        for column, own in enumerate([gold & found, found, gold]):
            counts.update((f"/{kind}", column, place) for _, _, kind in own)
    kinds = {kind: np.zeros((3, len(pairs))) for kind in ["", *sorted({key[0] for key in counts})]}
    for (kind, *where), count in counts.items():
        kinds[kind][*where] += count
        kinds[""][*where] += count
    result = {}
    for kind, (right, predicted, true) in kinds.items():
        result[f"precision{kind}"] = np.array([right, predicted])
        result[f"recall{kind}"] = np.array([right, true])
        result[f"f1{kind}"] = np.array([2 * right, predicted + true])
    return result
