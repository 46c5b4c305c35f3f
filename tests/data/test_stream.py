from collections import Counter

import numpy as np
import pytest

import jaxvec

LINES = [list(range(start, end)) for start, end in [(0, 7), (7, 8), (8, 30), (30, 33)]]
PLAIN = {"min_count": 1, "sample": 0, "epochs": 1}


def pairs(stream):
    words = np.array(stream.words)
    return Counter(
        pair
        for center, context, _ in stream
        for pair in zip(words[center].tolist(), words[context].tolist(), strict=True)
    )


@pytest.mark.parametrize(
    ("context", "offsets"),
    [("symmetric", {-2, -1, 1, 2}), ("left", {-2, -1}), ("right", {1, 2}), ("line", None)],
)
def test_flat_windows_give_each_pair_once(context, offsets):
    window = {"window": 2, "window_weights": "flat"} if offsets else {}
    stream = jaxvec.batches(LINES, context=context, batch_size=7, **window, **PLAIN)
    within = [(a, b) for line in LINES for a in line for b in line if a != b]
    assert pairs(stream) == Counter((a, b) for a, b in within if not offsets or b - a in offsets)
    assert {batch.negatives.shape for batch in list(stream)[:-1]} == {(7, 5)}


def test_a_ramp_is_the_random_radius():
    found = pairs(jaxvec.batches([range(1000)] * 20, window=4, **PLAIN))
    distances = np.bincount([abs(a - b) for a, b in found.elements()]) / 40_000
    np.testing.assert_allclose(distances, [0, 1, 0.75, 0.5, 0.25], atol=0.015)


def test_subsampling_precedes_windows_at_word2vecs_rate():
    lines = [["the"] * 9 + [i] for i in range(5000)]
    stream = jaxvec.batches(
        [sum(lines[i : i + 100], []) for i in range(0, 5000, 100)],
        **PLAIN | {"sample": 0.01, "window": 1, "context": "right"},
    )
    centers = np.concatenate([batch.center for batch in stream])
    expected = (0.01 / 0.9) ** 0.5 + 0.01 / 0.9
    assert (centers == 0).sum() / 45_000 == pytest.approx(expected, rel=0.05)
    assert (centers > 0).sum() == 5000 - 50  # Every rare word has a neighbour, but at a line's end.


def test_the_seed_decides():
    def flat(seed):
        stream = jaxvec.batches(LINES, seed=seed, **PLAIN)
        return [[np.column_stack(batch).tolist() for batch in stream] for _ in range(2)]

    assert flat(1) == flat(1)[::-1] != flat(2)


def test_refuses_options_of_training():
    with pytest.raises(jaxvec.JaxvecError, match="dim does not apply"):
        jaxvec.batches(LINES, dim=5)


def test_shuffled_pairs_are_the_same_pairs_in_no_order():
    def rows(**options):
        stream = jaxvec.batches(
            [range(1000)] * 5, batch_size=64, **PLAIN | {"epochs": 2}, **options
        )
        return np.concatenate([np.column_stack(batch) for batch in stream])

    plain, shuffled = rows(), rows(shuffle=True)
    assert sorted(plain.tolist()) == sorted(shuffled.tolist())
    assert np.mean(np.diff(plain[:, 0]) == 0) > 0.7 and np.mean(np.diff(shuffled[:, 0]) == 0) < 0.01
    np.testing.assert_array_equal(rows(shuffle=True), shuffled)
