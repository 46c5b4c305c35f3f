import numpy as np
import pytest

import jaxvec
from jaxvec.cli.main import run


@pytest.mark.parametrize(("mode", "devices", "least"), [("dbow", 2, 0.97), ("dm", 1, 0.7)])
def test_documents_are_learned_and_inferred(topics, tmp_path, capsys, mode, devices, least):
    """Chance is 1/6. In PV-DM the contexts give the topic away, so a document learns less."""
    lines = [[], *topics[:1400], ["rare"]]
    options = {"doc2vec_mode": mode, "devices": devices, "parallel": "replicas", "progress": False}
    jaxvec.train(lines, tmp_path, model="doc2vec", dim=16, sample=0, **options)
    vectors = jaxvec.load(tmp_path)
    assert len(vectors.documents) == len(lines) and not vectors.documents.matrix[[0, -1]].any()

    new = [*topics[1400:], topics[0] * 300, [], ["zebra"]]
    inferred = jaxvec.encode(vectors, new)
    found = vectors.documents.neighbors(inferred[:-2], 1)
    assert (
        np.mean([lines[f[0][0]][0][:2] == n[0][:2] for f, n in zip(found, new, strict=False)])
        > least
    )
    assert not inferred[-2:].any()
    np.testing.assert_array_equal(jaxvec.encode(vectors, new[100:2:-7]), inferred[100:2:-7])

    assert run(["documents", str(tmp_path), "t2w1 t2w5 t2w7 t2w3", "--top=1"]) == 0
    assert lines[int(capsys.readouterr().out.split()[-1]) - 1][0].startswith("t2")
