from itertools import product

import jax
import numpy as np
import pytest
from scipy.special import logsumexp

from jaxvec.downstream.probes import crf


@pytest.mark.parametrize(("length", "labels", "scale"), [(1, 3, 1), (5, 4, 1), (6, 3, 12)])
def test_against_every_path(length, labels, scale):
    rng = np.random.default_rng(length)
    emissions = np.float32(scale * rng.standard_normal((length, 7, labels)))
    transitions = np.float32(scale * rng.standard_normal((labels, labels)))
    paths = np.array(list(product(range(labels), repeat=length)))
    scores = emissions[np.arange(length), :, paths].sum(1).T  # [chains, paths]
    scores += transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    best = paths[scores.argmax(1)].T

    total = jax.jit(crf.log_partition)(emissions, transitions)
    np.testing.assert_allclose(total, logsumexp(scores, 1), rtol=1e-5)
    np.testing.assert_array_equal(jax.jit(crf.viterbi)(emissions, transitions), best)
    np.testing.assert_allclose(crf.path_score(emissions, transitions, best), scores.max(1), 1e-5)


def test_a_long_chain_does_not_overflow():
    emissions = np.full((5000, 1, 4), 50, np.float32)
    total = crf.log_partition(emissions, np.zeros((4, 4), np.float32))
    np.testing.assert_allclose(total, 5000 * (50 + np.log(4)), rtol=1e-4)
