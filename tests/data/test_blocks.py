import numpy as np
import pytest

from jaxvec.data import blocks


@pytest.mark.parametrize("longest", [3, 1000, 9000])
@pytest.mark.parametrize("shares", [1, 4])
def test_every_token_once_an_epoch_and_short_lines_whole(longest, shares, monkeypatch):
    monkeypatch.setattr(blocks, "_SLAB", 8 * blocks.BLOCK)
    ids = np.arange(50_000, dtype=np.int32)
    ends = np.cumsum(np.random.default_rng(0).integers(2, longest + 2, len(ids)))
    ids[ends[ends < len(ids)]] = ids[-1] = -1
    chunking = blocks.chunking(ids, 4096)
    first, second = (
        np.stack(
            [read(chunk, share) for chunk in range(chunking.chunks) for share in range(shares)]
        )
        for read in (chunking.reader(0, epoch, shares) for epoch in (0, 1))
    )

    assert (first != second).any()
    for whole, parts in zip(chunking.epoch(0, 0), np.split(first, chunking.chunks), strict=True):
        np.testing.assert_array_equal(whole[whole >= 0], parts[parts >= 0])
    np.testing.assert_array_equal(np.sort(first[first >= 0]), ids[ids >= 0])
    paired = (first[:, 1:] >= 0) & (first[:, :-1] >= 0)
    assert (np.diff(first)[paired] == 1).all()
    lost = ((ids[1:] >= 0) & (ids[:-1] >= 0)).sum() - paired.sum()
    assert lost == 0 if longest <= 1000 else 0 < lost <= len(ids) / blocks.BLOCK
