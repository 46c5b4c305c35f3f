import numpy as np
import pytest

from jaxvec.errors import JaxvecError
from jaxvec.runs.config import Config


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"dim": 0}, "--dim must be at least 1"),
        ({"dim": 1.5}, "--dim must be a whole number"),
        ({"dim": "100"}, "--dim must be a number"),
        ({"dim": None}, "--dim must be a number"),
        ({"window": 10**6}, "--window must be at most 1,000"),
        ({"learning_rate": 0}, "above 0"),
        ({"learning_rate": float("nan")}, "a number"),
        ({"sample": float("inf")}, "at most"),
        ({"model": "skip-gram"}, "one of skipgram, cbow"),
        ({"encoding": "klingon"}, "no text encoding"),
        ({"encoding": "hex"}, "no text encoding"),
        ({"epoch": 1}, "Did you mean epochs"),
        ({"objective": "softmax", "negatives": 5}, "--negatives does not apply with --objective"),
        ({"cbow_gradient": "true"}, "does not apply with --model=skipgram"),
        ({"context": "line", "window": 3}, "does not apply with --context=line"),
    ],
)
def test_refuses(given, message):
    with pytest.raises(JaxvecError, match=message):
        Config.of(given)


def test_numpy_numbers_become_plain_ones():
    options = Config.of({"dim": np.int64(8), "sample": 0}).applicable()
    assert (type(options["dim"]), type(options["sample"])) == (int, float)
