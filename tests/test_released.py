"""What released versions stored still opens, whole."""

import shutil
from pathlib import Path

import numpy as np

import jaxvec

RELEASED = Path(__file__).with_name("released")


def test_a_version_3_run_keeps_its_subwords_and_is_still_that_run(tmp_path):
    folder = shutil.copytree(RELEASED / "v3-subwords", tmp_path / "run")
    options = {"subwords": True, "dim": 4, "epochs": 1, "phrases": 1}
    vectors = jaxvec.train(RELEASED / "corpus.txt", folder, **options)
    np.testing.assert_array_equal(vectors.matrix, np.load(RELEASED / "v3-subwords/vectors.npy"))
    assert "cats" not in vectors and vectors["cats"].any()


def test_a_version_1_sweep_reports_and_has_nothing_left_to_run(tmp_path, capsys):
    folder = shutil.copytree(RELEASED / "sweep-1", tmp_path / "sweep")
    options = {"dim": 2, "sample": 0, "similarity": RELEASED / "pairs.txt"}
    report = jaxvec.sweep(
        RELEASED / "corpus.txt", folder, {"model": ["svd", "skipgram"]}, **options
    )
    assert "0 of 2 trials are left" in capsys.readouterr().err
    np.testing.assert_allclose([row["value"] for row in report.records()], [0.6, 0.7])
