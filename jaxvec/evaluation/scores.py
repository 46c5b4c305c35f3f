"""Scores with their intervals and coverage, for one set of vectors or to compare several."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from jaxvec.config.tools import EvaluationOptions
from jaxvec.errors import JaxvecError
from jaxvec.evaluation import outcomes, statistics
from jaxvec.evaluation.outcomes import Baseline, Encode, Outcome
from jaxvec.vectors.space import Vectors

Subject = Vectors | Baseline
Subjects = Subject | Sequence[Subject] | Mapping[str, Subject]

CORRELATIONS = {"spearman": statistics.spearman, "pearson": statistics.pearson}


class Score(NamedTuple):
    """A value with its 95% interval, on `covered` of `total` items. None where undefined."""

    dataset: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    covered: int
    total: int


class Compared(NamedTuple):
    """A `Score` of `vectors` on the items that all cover, or else its lead `against` others."""

    dataset: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    covered: int
    total: int
    vectors: str
    against: str | None = None
    p_value: float | None = None  # After Holm's correction for the pairs under this metric.
    test: str | None = None


def evaluate(vectors: Subjects, chosen: EvaluationOptions, encode: Encode) -> list[Any]:
    """A `Score` for each file and metric, or `Compared` rows for a list or dict of vectors."""
    if not (sets := outcomes.read_sets(chosen, chosen.encoding, chosen.progress)):
        raise JaxvecError("Nothing to evaluate on. Give --similarity, --analogy or --relatedness.")
    if isinstance(vectors, Subject):
        return summarised(outcomes.measure(vectors, sets, chosen, encode), chosen.sections)
    named: Any = vectors if isinstance(vectors, Mapping) else dict(enumerate(vectors))
    if not named or not all(isinstance(each, Subject) for each in named.values()):
        raise JaxvecError("Give Vectors, or a list or dict of them. jaxvec.load opens a path.")
    measured = {
        str(name): outcomes.measure(each, sets, chosen, encode) for name, each in named.items()
    }
    return compared(measured, chosen.sections)


def metrics(measured: Sequence[Outcome], sections: bool) -> Iterator[tuple[str, Outcome]]:
    """Each metric with its items: first those of whole files, and then those of their parts."""
    for outcome in measured:
        dataset, values, human, _, totals, named = outcome
        if named is None or totals is None:
            yield from ((m, outcome) for m in (["accuracy"] if human is None else CORRELATIONS))
            continue
        for name, *own in zip(named.tolist(), values.T, totals.T, strict=True):
            yield name, Outcome(dataset, own[0], totals=own[1])
    for outcome in measured if sections else ():
        if outcome.sections is None or not any(names := outcome.sections):
            continue
        syntactic = np.strings.startswith(np.strings.lower(names), ("gram"))  # As in Google's set.
        parts = {"semantic": ~syntactic, "syntactic": syntactic} if syntactic.any() else {}
        parts |= {name: names == name for name in dict.fromkeys(names) if name}
        yield from ((f"accuracy/{name}", outcome.only(part)) for name, part in parts.items())


def summarised(measured: Sequence[Outcome], sections: bool = False) -> list[Score]:
    return [
        Score(*_rows(metric, {"": outcome})[0][:7])
        for metric, outcome in metrics(measured, sections)
    ]


def compared(measured: Mapping[str, Sequence[Outcome]], sections: bool) -> list[Compared]:
    rows = []
    for same in zip(*(metrics(each, sections) for each in measured.values()), strict=True):
        rows += _rows(same[0][0], {n: each for n, (_, each) in zip(measured, same, strict=True)})
    return rows


def _rows(metric: str, named: Mapping[str, Outcome]) -> list[Compared]:
    dataset, _, human, *_ = next(iter(named.values()))
    shared: Any = np.isfinite([each.values for each in named.values()]).all(0)
    counts = int(shared.sum()), len(shared)
    values: Any = {name: each.values[shared] for name, each in named.items()}
    pairs = list(combinations(named, 2))
    if human is None:
        own, test = map(statistics.proportion, values.values()), "mcnemar"
        leads = [statistics.mcnemar(values[a], values[b]) for a, b in pairs]
    else:
        statistic = CORRELATIONS[metric]
        values = {n: statistics.resampled(statistic, x, human[shared]) for n, x in values.items()}
        own, test = map(statistics.bootstrap, values.values()), "paired_bootstrap"
        leads = [statistics.paired_bootstrap(values[a], values[b], counts[0]) for a, b in pairs]
    p_values = statistics.holm([lead.p_value for lead in leads])
    return [
        *(Compared(dataset, metric, *e[:3], *counts, n) for n, e in zip(named, own, strict=True)),
        *(
            Compared(dataset, f"{metric}_difference", *lead[:3], *counts, *pair, p_value, test)
            for pair, lead, p_value in zip(pairs, leads, p_values, strict=True)
        ),
    ]
