import numpy as np
import pytest

from jaxvec.pipeline import blocks


@pytest.mark.parametrize("longest", [3, 1000, 9000])
@pytest.mark.parametrize("multiple", [1, 4])
def test_every_token_once_an_epoch_and_short_lines_whole(longest, multiple, monkeypatch):
    monkeypatch.setattr(blocks, "_SLAB", 8 * blocks.BLOCK)
    ids = np.arange(50_000, dtype=np.int32)
    ends = np.cumsum(np.random.default_rng(0).integers(2, longest + 2, len(ids)))
    ids[ends[ends < len(ids)]] = ids[-1] = -1
    chunking = blocks.chunking(ids, 4096, multiple)
    first, second = (np.stack(list(chunking.epoch(0, epoch))) for epoch in (0, 1))

    assert len(first) % multiple == 0 and (first != second).any()
    np.testing.assert_array_equal(np.sort(first[first >= 0]), ids[ids >= 0])
    paired = (first[:, 1:] >= 0) & (first[:, :-1] >= 0)
    assert (np.diff(first)[paired] == 1).all()
    lost = ((ids[1:] >= 0) & (ids[:-1] >= 0)).sum() - paired.sum()
    assert lost == 0 if longest <= 1000 else 0 < lost <= len(ids) / blocks.BLOCK
