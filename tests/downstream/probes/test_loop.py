import numpy as np
import pytest

from jaxvec import Vectors
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes import loop
from jaxvec.downstream.probes.classifier import Classifying
from jaxvec.downstream.probes.options import ProbeOptions


@pytest.mark.parametrize(("error", "expected"), [(0, 2), (0.015, 6), (0.3, 9)])
def test_the_latest_weights_near_the_best_are_kept(error, expected):
    vectors = Vectors(["a", "b"], np.eye(2, dtype="f4"))
    train = [Sentence(word, [word]) for word in "ab"]
    task = Classifying.of(ProbeOptions.of({"task": "classify", "epochs": 10}), vectors, train)
    scores, seen = iter([0.5, 0.7, 0.8, 0.7, 0.79, 0.7, 0.79, 0.78, 0.7, 0.6]), []

    def merit(weights):
        seen.append(weights)
        return next(scores), error

    inputs = task.inputs(vectors, train), task.targets(train)
    assert loop.fit(task, *inputs, 0, merit, lambda share: None) is seen[expected]
