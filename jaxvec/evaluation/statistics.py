"""Estimates with 95% intervals, and tests of their differences."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

Statistic = Callable[[np.ndarray, np.ndarray], np.ndarray]

_RESAMPLES = 1000
_AT_ONCE = 50


class Estimate(NamedTuple):
    """None where it is undefined. A difference also has a two-sided p-value."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


def pearson(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Along the last axis; NaN, with no warning, for a resample that is constant."""
    x, y = x - x.mean(-1, keepdims=True), y - y.mean(-1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1))


def spearman(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return pearson(stats.rankdata(x, axis=-1), stats.rankdata(y, axis=-1))


def ratio(right: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Of two sums of counts along the last axis; 0 where there was nothing to count."""
    return right.sum(-1) / np.maximum(1, totals.sum(-1))


def resampled(statistic: Statistic, x: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """The statistic, and then its bootstrap values. Series of one length get the same draws."""
    if statistic is not ratio and min(len(set(x)), len(set(y))) < 2:
        return None
    generator, shape = np.random.default_rng(0), (_AT_ONCE, len(x))
    draws = (generator.integers(len(x), size=shape) for _ in range(_RESAMPLES // _AT_ONCE))
    return np.concatenate([[statistic(x, y)], *(statistic(x[each], y[each]) for each in draws)])


def bootstrap(values: np.ndarray | None) -> Estimate:
    """Of `resampled` values."""
    if values is None:
        return Estimate()
    return Estimate(float(values[0]), *map(float, np.nanpercentile(values[1:], [2.5, 97.5])))


def paired_bootstrap(a: np.ndarray | None, b: np.ndarray | None, items: int) -> Estimate:
    """Of `resampled` values: their difference over its bootstrap error, against Student's t."""
    if a is None or b is None or items < 4:
        return Estimate()
    difference = a - b
    t = abs(difference[0]) / max(np.nanstd(difference[1:]), 1e-6)
    return bootstrap(difference)._replace(p_value=float(2 * stats.t.sf(t, items - 3)))


def proportion(right: np.ndarray) -> Estimate:
    """The bootstrap of a proportion is a binomial, so it needs no resampling."""
    if not len(right):
        return Estimate()
    if right.all() or not right.any():  # Every resample is the same, so take the exact interval.
        exact = stats.binomtest(int(right.sum()), len(right)).proportion_ci()
        return Estimate(float(right.mean()), *map(float, exact))
    low, high = stats.binom.interval(0.95, len(right), right.mean())
    return Estimate(float(right.mean()), float(low / len(right)), float(high / len(right)))


def mcnemar(a: np.ndarray, b: np.ndarray) -> Estimate:
    """The difference of two accuracies on the same items, with McNemar's exact test."""
    if not (items := len(a)):
        return Estimate()
    won, lost = int((a > b).sum()), int((a < b).sum())
    shares = np.array([won, lost, items - won - lost]) / items
    draws = np.random.default_rng(0).multinomial(items, shares, _RESAMPLES)
    values = np.append(won - lost, draws[:, 0] - draws[:, 1]) / items
    p_value = stats.binomtest(won, won + lost).pvalue if won + lost else 1
    return bootstrap(values)._replace(p_value=float(p_value))


def over_seeds(values: Sequence[float]) -> Estimate:
    """The mean of two or more, with Student's interval."""
    mean, count = float(np.mean(values)), len(values)
    half = float(stats.t.ppf(0.975, count - 1) * np.std(values, ddof=1) / count**0.5)
    return Estimate(mean, mean - half, mean + half)


def welch(a: Sequence[float], b: Sequence[float]) -> float | None:
    """The p-value of equal means. A lone value is a constant. None if neither side varies."""
    variances = [np.var(each, ddof=1) / len(each) if len(each) > 1 else 0 for each in (a, b)]
    if (total := sum(variances)) < 1e-18:
        return None
    shares = (v**2 / (len(each) - 1) for v, each in zip(variances, (a, b), strict=True) if v)
    return float(2 * stats.t.sf(abs(np.mean(a) - np.mean(b)) / total**0.5, total**2 / sum(shares)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction for testing them all. A None is no test."""
    corrected, floor = list(p_values), 0.0
    tests = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    for rank, (p, place) in enumerate(tests):
        corrected[place] = floor = max(floor, min(1.0, p * (len(tests) - rank)))
    return corrected
