import numpy as np
import pytest

from jaxvec.evaluation import statistics


def test_mcnemar_is_the_binomial_test_of_the_disagreements():
    a, b = np.array([[1] * 9 + [0] + [1] * 10, [0] * 9 + [1] + [1] * 10])
    result = statistics.mcnemar(a, b)
    assert (result.value, result.p_value) == pytest.approx((8 / 20, 2 * 11 / 2**10))
    assert 0 < result.low < result.value < result.high


def test_holm():
    assert statistics.holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])


def test_the_paired_bootstrap_rejects_equals_about_once_in_twenty():
    rng, p_values = np.random.default_rng(0), []
    for _ in range(200):
        human = rng.normal(size=60)
        a, b = (
            statistics.resampled(statistics.pearson, human + rng.normal(size=60), human)
            for _ in "ab"
        )
        p_values.append(statistics.paired_bootstrap(a, b, 60).p_value)
    assert 0.01 <= np.mean(np.less(p_values, 0.05)) <= 0.09
    assert 0.4 < np.mean(p_values) < 0.6
