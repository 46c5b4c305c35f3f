import pytest

from jaxvec import JaxvecError
from jaxvec.sweeps import grid


def test_a_flag_is_left_out_of_the_trials_that_it_does_not_apply_to():
    vary = {"model": ["skipgram", "glove", "svd"], "objective": ["negative", "hierarchical"]}
    points = grid.points({"corpus": "c", "negatives": 3}, vary, 2)
    assert {tuple(sorted(map(str, point.options.values()))) for point in points} == {
        *((seed, "3", "negative", "skipgram") for seed in "01"),
        *((seed, "hierarchical", "skipgram") for seed in "01"),
        *((seed, "glove") for seed in "01"),
        ("0", "svd"),
    }


def test_a_flag_that_is_left_out_takes_no_other_with_it():
    vary = {"model": ["skipgram", "doc2vec", "svd"], "doc2vec_mode": ["dbow", "dm"]}
    points = grid.points({"corpus": "c", "window": 10, "loss": "negative_sampling"}, vary, 1)
    assert [point.options.get("window") for point in points] == [10, 10, None, 10, 10, 10]


@pytest.mark.parametrize(
    ("fixed", "vary", "message"),
    [
        ({"dim": 5}, {"dim": [1]}, "both given and varied"),
        ({}, {"dmi": [1]}, "Did you mean dim"),
        ({}, {"dim": [4, 0]}, "at least 1"),
        ({}, {"dim": "4,8"}, "list of values"),
        ({}, {"table": ["both"]}, "one of word"),
        ({}, {"x_max": [1, 2]}, "applies to no trial"),
        ({}, {"checkpoint_seconds": [1, 2]}, "cannot be varied"),
        ({}, dict.fromkeys(["dim", "window", "epochs"], range(1, 1000)), "over the limit"),
    ],
)
def test_a_bad_grid_is_refused_before_any_trial(fixed, vary, message):
    with pytest.raises(JaxvecError, match=message):
        grid.points({"corpus": "c", **fixed}, vary, 1)
