import numpy as np
import pytest

from jaxvec.downstream.probes import rows


@pytest.mark.parametrize("gap", [1, 3])
def test_every_word_is_placed_once_and_sentences_stay_apart(gap):
    rng = np.random.default_rng(gap)
    lengths = np.concatenate([rng.integers(0, 100, 400), [rows.WIDTH - 2 * gap, 700, 7000]])
    starts, owners = np.append(0, lengths.cumsum()), np.arange(len(lengths)).repeat(lengths)
    reading = list(rows.for_reading(starts, gap))
    for batches in rows.for_training(starts, gap, 4, rng), reading:
        every = np.concatenate([batch.ravel() for batch in batches])
        np.testing.assert_array_equal(np.sort(every[every >= 0]), np.arange(starts[-1]))
        for batch in batches:
            assert (batch[:, :gap] < 0).all() and (batch[:, -gap:] < 0).all()
            for distance in range(1, gap + 1):
                left, right = batch[:, :-distance], batch[:, distance:]
                both = (left >= 0) & (right >= 0)
                assert (owners[left] == owners[right])[both].all()
                assert (right - left == distance)[both].all()
    assert sum((np.diff(batch >= 0)).sum() for batch in reading) == 2 * (lengths > 0).sum()
