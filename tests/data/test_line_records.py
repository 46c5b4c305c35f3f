from collections import Counter

import jax
import numpy as np
import pytest

from jaxvec.data import blocks, line_records
from jaxvec.data.tiles import Tiling
from jaxvec.data.window import Window


@pytest.mark.parametrize("lengths", [[1] * 900, [5, 12, 3000, 11, 13, 1, 2500] * 2])
def test_aligned_tiles_hold_every_token_once_under_its_own_line(monkeypatch, lengths):
    monkeypatch.setattr(line_records, "_TOKENS", 1000)
    ids = np.concatenate([[line] * length + [-1] for line, length in enumerate(lengths)])
    records = np.concatenate(list(line_records.with_lines(np.int32(ids), 12)))
    feed = blocks.chunking(records[:, 0], 4096)._replace(data=records)
    tiling = Tiling(np.ones(len(lengths)), Window(0, 0, "flat"), 12, 8, aligned=True)
    prepare, cut, seen = jax.jit(Tiling.prepare), jax.jit(Tiling.tiles), Counter()
    for chunk in feed.epoch(0, 0):
        kept = prepare(tiling, chunk, 0)
        for step in range(kept.steps):
            batch = jax.device_get(cut(tiling, kept, step))
            centers, lines = batch.centers, batch.segment_ids
            assert ((lines < 0) | ((lines == centers) & (lines == lines[:, :1]))).all()
            seen.update(centers[lines >= 0].tolist())
    assert seen == dict(enumerate(lengths))
