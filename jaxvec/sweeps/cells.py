"""One metric over the rows of a report: means, intervals and tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from jaxvec.evaluation import statistics
from jaxvec.evaluation.outcomes import Outcome
from jaxvec.evaluation.scores import CORRELATIONS
from jaxvec.evaluation.statistics import Estimate


class Cell(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None
    covered: int = 0
    total: int = 0
    own_covered: int = 0  # By this row, whatever the others cover.
    seeds: int = 0
    interval: str | None = None  # Over seeds or items.
    reference: bool = False  # The best row, or the baseline.
    test: str | None = None
    p_value: float | None = None  # Against the reference, after Holm's correction.
    significant: bool = False


@dataclass(frozen=True)
class Sample:
    """A row's outcomes, one for each seed, on the `used` items."""

    metric: str
    outcomes: Sequence[Outcome]
    used: np.ndarray  # [items] booleans
    random: bool

    @cached_property
    def values(self) -> np.ndarray:
        """[seeds, used items]."""
        return np.array([each.values[self.used] for each in self.outcomes])

    @cached_property
    def against(self) -> Any:
        """[seeds, used items] the human scores or a probe's totals; None for a plain accuracy."""
        others: Any = [each.human if each.totals is None else each.totals for each in self.outcomes]
        return None if others[0] is None else np.array(others)[:, self.used]

    @property
    def statistic(self) -> statistics.Statistic:
        return CORRELATIONS.get(self.metric, statistics.ratio)

    @cached_property
    def scores(self) -> list[float]:
        """One for each seed, or none if the metric is undefined."""
        if not self.used.any():
            return []
        if self.against is None:
            return self.values.mean(1).tolist()
        scores = self.statistic(self.values, self.against)
        return scores.tolist() if np.isfinite(scores).all() else []

    @cached_property
    def resampled(self) -> np.ndarray:
        """The statistic's mean over the seeds, on each bootstrap draw of the items."""
        seeds = zip(self.values, self.against, strict=True)
        draws: Any = [statistics.resampled(self.statistic, *each) for each in seeds]
        return np.mean(draws, 0)

    def cell(self) -> Cell:
        estimate, interval = Estimate(), None
        if len(self.scores) > 1:
            estimate, interval = statistics.over_seeds(self.scores), "seeds"
        elif self.scores and self.against is None:
            estimate, interval = statistics.proportion(self.values[0]), "items"
        elif self.scores:
            estimate, interval = statistics.bootstrap(self.resampled), "items"
        counts = int(self.used.sum()), len(self.used), int(covered(self.outcomes).sum())
        return Cell(*estimate[:3], *counts, len(self.outcomes), interval)


def covered(outcomes: Sequence[Outcome]) -> Any:
    return np.isfinite([each.values for each in outcomes]).all(0)


def make_samples(
    metric: str, outcomes: Sequence[Sequence[Outcome]], random: Sequence[bool], shared: bool
) -> list[Sample | None]:
    """For each row, from its outcomes. A probe is random even where its vectors are not."""
    common = covered([each for row in outcomes for each in row])

    def sample(row: Sequence[Outcome], varies: bool) -> Sample:
        varies |= row[0].totals is not None
        return Sample(
            metric, row if varies else row[:1], common if shared else covered(row), varies
        )

    return [sample(*each) if each[0] else None for each in zip(outcomes, random, strict=True)]


def column(
    samples: Sequence[Sample | None], baseline: int | None, over: str | None, level: float
) -> list[Cell]:
    """The best row is picked after the fact, so all pairs count as tested, not only its own."""
    cells = [sample.cell() if sample else Cell() for sample in samples]
    defined = {row: each for row, each in enumerate(samples) if each and each.scores}
    if len(defined) < 2 or (baseline is not None and baseline not in defined):
        return cells
    reference = baseline
    if reference is None:
        reference = max(defined, key=lambda row: np.mean(defined[row].scores))
    pairs = [pair for pair in combinations(defined, 2) if baseline is None or baseline in pair]
    tests = [_tested(defined[a], defined[b], over) for a, b in pairs]
    corrected = statistics.holm([p_value for _, p_value in tests])
    cells[reference] = cells[reference]._replace(reference=True)
    for pair, (test, _), p_value in zip(pairs, tests, corrected, strict=True):
        if reference in pair and p_value is not None:
            row = sum(pair) - reference
            cells[row] = cells[row]._replace(
                test=test, p_value=p_value, significant=p_value < level
            )
    return cells


def _tested(a: Sample, b: Sample, over: str | None) -> tuple[str, float | None]:
    repeated = all(len(each.scores) > 1 or not each.random for each in (a, b))
    if over == "seeds" or (over is None and repeated and (a.random or b.random)):
        return "welch", statistics.welch(a.scores, b.scores) if repeated else None
    if not np.array_equal(a.used, b.used):
        a, b = (Sample(x.metric, x.outcomes, a.used & b.used, x.random) for x in (a, b))
    if not a.scores or not b.scores:
        return "", None
    if a.against is not None:
        lead = statistics.paired_bootstrap(a.resampled, b.resampled, int(a.used.sum()))
        return "paired_bootstrap", lead.p_value
    if len(a.values) == len(b.values) == 1:
        return "mcnemar", statistics.mcnemar(a.values[0], b.values[0]).p_value
    leads = a.values.mean(0) - b.values.mean(0)
    return "paired_t", float(stats.ttest_1samp(leads, 0).pvalue) if np.ptp(leads) else None
