"""Each loss and gradient against the paper's formula, written out in scalars."""

import math

import jax
import numpy as np
import pytest

from jaxvec import losses


@pytest.fixture(autouse=True)
def float64():
    with jax.enable_x64():
        yield


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


@pytest.mark.parametrize("seed", range(3))
def test_negative_sampling_is_equation_4(seed):
    positive, *negative = np.random.default_rng(seed).normal(0, 3, 6)

    def loss(positive, negative):
        return losses.negative_sampling(positive, np.ones(1), negative, negatives=5)

    value, gradients = jax.value_and_grad(loss, (0, 1))(np.array([positive]), np.array(negative))
    expected = -math.log(sigmoid(positive)) - sum(math.log(sigmoid(-s)) for s in negative)
    assert value == pytest.approx(expected, rel=1e-12)
    np.testing.assert_allclose(gradients[0], [sigmoid(positive) - 1], rtol=1e-11)
    np.testing.assert_allclose(gradients[1], [sigmoid(s) for s in negative], rtol=1e-11)


@pytest.mark.parametrize("seed", range(3))
def test_hierarchical_softmax_is_equation_3(seed):
    scores, turns = np.random.default_rng(seed).normal(0, 3, 5), np.array([1, -1, -1, 1, 0])
    masks = 1.0 * (turns > 0), 1.0 * (turns < 0)
    value, gradient = jax.value_and_grad(losses.hierarchical_softmax)(scores, *masks)
    steps = list(zip(turns, scores, strict=True))
    probability = math.prod(sigmoid(turn * score) for turn, score in steps if turn)
    assert value == pytest.approx(-math.log(probability), rel=1e-12)
    np.testing.assert_allclose(gradient, [-t * sigmoid(-t * s) for t, s in steps], rtol=1e-10)


@pytest.mark.parametrize("seed", range(3))
def test_softmax_is_equation_2(seed):
    scores = np.random.default_rng(seed).normal(0, 3, 7)
    value, gradient = jax.value_and_grad(lambda s: losses.softmax(s[2:3], np.ones(1), s))(scores)
    probabilities = np.exp(scores) / np.exp(scores).sum()
    assert value == pytest.approx(-math.log(probabilities[2]), rel=1e-12)
    np.testing.assert_allclose(gradient, probabilities - np.eye(7)[2], rtol=1e-10)


EVERY_LOSS = pytest.mark.parametrize(
    "loss",
    [
        lambda s, w: losses.negative_sampling(s, w, s[..., ::-1], negatives=5),
        lambda s, w: losses.hierarchical_softmax(s, w, 2 * w),
        lambda s, w: losses.softmax(s, w, s),
    ],
)


@EVERY_LOSS
def test_extreme_scores_stay_finite(loss):
    value, gradient = jax.value_and_grad(loss)(np.float32([-1e4, 0, 1e4]), np.ones(3, np.float32))
    assert np.isfinite(value) and np.isfinite(gradient).all()


@EVERY_LOSS
def test_zero_weights_cost_nothing(loss):
    value, gradient = jax.value_and_grad(loss)(np.array([1.0, -2.0]), np.zeros(2))
    assert value == 0 and not gradient.any()


@EVERY_LOSS
def test_leading_axes_are_independent(loss):
    scores, weights = np.random.default_rng(0).random((2, 3, 4, 5))
    assert loss(scores, weights).shape == (3, 4)
    assert loss(scores, weights)[1, 2] == pytest.approx(loss(scores[1, 2], weights[1, 2]))


@pytest.mark.parametrize("count", [0.07, 1, 9.9, 10, 3e6])
def test_glove_is_equation_8(count):
    value, gradient = jax.value_and_grad(losses.glove)(0.3, count, x_max=10, alpha=0.75)
    weight = (count / 10) ** 0.75 if count < 10 else 1
    assert value == pytest.approx(weight * (0.3 - math.log(count)) ** 2 / 2, rel=1e-12)
    assert gradient == pytest.approx(weight * (0.3 - math.log(count)), rel=1e-12)
