import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxvec
from jaxvec.data import cell_tiles, cells


@pytest.mark.parametrize(("size", "shares"), [(1, 1), (4, 3), (16, 2)])
def test_every_cell_is_in_one_batch_an_epoch(size, shares, monkeypatch):
    monkeypatch.setattr(cells, "BAND", 500)
    line = (np.random.default_rng(0).zipf(1.3, 3000) % 200).tolist()
    counts = jaxvec.cooccurrence([line, ["alone"]], window=2, min_count=1)
    feed, tiling = (
        cell_tiles.chunking(counts.cells, size, 1024, 0, None),
        cell_tiles.CellTiling(size, 50),
    )
    seen, read = np.zeros(counts.matrix.shape), feed.reader(0, 0, shares)
    for chunk in range(feed.chunks):
        loaded = tiling.prepare(jnp.vstack([read(chunk, share) for share in range(shares)]), 0)
        for step in range(int(loaded.steps) + 1):
            batch = jax.device_get(tiling.tiles(loaded, step))
            np.add.at(seen, (batch.centers, batch.contexts), (batch.counts * batch.weights)[:, 0])
    np.testing.assert_allclose(seen, counts.matrix.toarray(), rtol=1e-6)
