"""What released versions stored still opens, whole."""

import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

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


def test_a_version_4_run_keeps_its_documents_and_its_probe(tmp_path):
    folder = shutil.copytree(RELEASED / "v4-doc2vec", tmp_path / "run")
    options = {"model": "doc2vec", "doc2vec_mode": "dm", "dim": 4, "sample": 0}
    vectors = jaxvec.train(
        RELEASED / "corpus.txt", folder, phrases=1, phrase_threshold=3, **options
    )
    stored = np.load(RELEASED / "v4-doc2vec/documents.npy")
    np.testing.assert_array_equal(vectors.documents.matrix, stored)
    for same in vectors, jaxvec.load(RELEASED / "npz-1.npz"):
        probe = jaxvec.load_probe(RELEASED / "probe-1.npz", same)
        found = probe.apply(["the cat eats fish", "the dog eats meat"])
        assert [each.labels for each in found] == [["cats"], ["dogs"]]


@pytest.mark.skipif(jax.__version__ != "0.10.2", reason="A loss's digest is that of one JAX.")
def test_an_unfinished_version_4_run_with_a_users_loss_resumes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(RELEASED)
    folder = shutil.copytree("v4-unfinished", tmp_path / "run")
    options = {"dim": 4, "sample": 0, "epochs": 20, "optimizer": "adam"}
    vectors = jaxvec.train("corpus.txt", folder, loss="margin.py:margin_loss", **options)
    assert "Resuming at epoch 7" in capsys.readouterr().err
    np.testing.assert_allclose(vectors.matrix, np.load("v4-unfinished.npy"), atol=1e-3)


def test_a_version_2_sweep_keeps_its_probes_scores(tmp_path, capsys):
    folder = shutil.copytree(RELEASED / "sweep-2", tmp_path / "sweep")
    options = {"dim": 2, "sample": 0, "similarity": RELEASED / "pairs.txt"}
    options["probe"] = [{"task": "classify", "train": RELEASED / "labelled.csv"}]
    report = jaxvec.sweep(
        RELEASED / "corpus.txt", folder, {"model": ["svd", "skipgram"]}, **options
    )
    assert "0 of 2 trials are left" in capsys.readouterr().err
    np.testing.assert_allclose([row["value"] for row in report.records()], [0.25, 0.6, 1, 0.7])
