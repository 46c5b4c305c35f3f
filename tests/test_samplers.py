import numpy as np
import pytest
from scipy import stats

from jaxvec.data.randomness import fold_in, uniform
from jaxvec.samplers import noise

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("exponent", [-0.5, 0, 0.75, 1])
@pytest.mark.parametrize(
    "counts",
    [
        [7],
        [3] * 49,
        [3, 2, 1],
        [3, 3, 2, 2, 1, 1],
        RNG.zipf(1.5, 500),
        10**9 // RNG.integers(1, 99, 99),
    ],
)
def test_the_alias_table_holds_the_distribution(counts, exponent):
    table = noise(np.array(counts), exponent)
    expected = np.array(counts, float) ** exponent / (np.array(counts, float) ** exponent).sum()
    held = table.accept + np.bincount(table.alias, 1 - table.accept, len(counts))
    assert (table.accept > -1e-6).all() and (table.accept < 1 + 1e-6).all()
    np.testing.assert_allclose(held / len(counts), expected, rtol=1e-4)
    np.testing.assert_allclose(np.exp(table.log_probability), expected, rtol=1e-4)


def test_draws_follow_it():
    counts = 1000 // np.arange(1, 51)
    drawn = noise(counts, 0.75).draw(fold_in(0, 0), (200_000,))
    expected = counts**0.75 / (counts**0.75).sum() * len(drawn)
    assert stats.chisquare(np.bincount(drawn), expected).pvalue > 0.001


def test_neighbouring_keys_and_places_are_independent():
    draws = np.stack(
        [uniform(fold_in(seed, step), (50_000,)) for seed in (0, 1) for step in (0, 1)]
    )
    series = np.concatenate([draws[:, 1:], draws[:, :-1]])
    assert abs(np.corrcoef(series) - np.eye(8)).max() < 0.02
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001
