import heapq

import jax
import numpy as np
import pytest

from jaxvec import losses
from jaxvec.data import huffman

SIZES = pytest.mark.parametrize("size", [1, 2, 3, 40, 500])


def counts_of(size):
    return np.sort(np.random.default_rng(size).zipf(1.4, size))[::-1]


@SIZES
def test_leaf_probabilities_sum_to_one(size):
    nodes, turns = huffman.tree(counts_of(size))
    scores = np.random.default_rng(0).normal(0, 2, size)[nodes]
    with jax.enable_x64():
        loss = losses.hierarchical_softmax(scores, 1.0 * (turns > 0), 1.0 * (turns < 0))
    assert np.exp(-np.asarray(loss)).sum() == pytest.approx(1, abs=1e-12)


@SIZES
def test_the_code_is_as_short_as_can_be(size):
    heap, optimal = sorted(counts_of(size).tolist()), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        optimal += merged
    assert (huffman.tree(counts_of(size)).nodes >= 0).sum(1) @ counts_of(size) == optimal
