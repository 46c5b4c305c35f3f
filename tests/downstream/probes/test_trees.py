from itertools import product

import numpy as np
import pytest

from jaxvec.downstream.probes.trees import best_tree


def is_tree(heads):
    reached = np.append(0, heads)
    for _ in range(len(heads).bit_length()):
        reached = reached[reached]
    return not reached.any() and list(heads).count(0) == 1


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5])
def test_against_every_tree(size):
    trees = np.array([each for each in product(range(size + 1), repeat=size) if is_tree(each)])
    rng, own = np.random.default_rng(size), np.arange(size)
    for trial in range(200):
        scores = rng.standard_normal((size, size)) + trial % 3 * np.eye(size)
        scores = scores.round() if trial % 2 else scores  # With ties.
        found = best_tree(scores)
        totals = scores[own, np.where([found, *trees], np.array([found, *trees]) - 1, own)].sum(1)
        assert is_tree(found) and totals[0] == pytest.approx(totals.max())


def test_a_long_sentence_gets_a_tree():
    assert is_tree(best_tree(np.random.default_rng(0).standard_normal((1200, 1200))))
