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


UNFINISHED = {
    "v4-unfinished": {
        "sample": 0,
        "epochs": 20,
        "optimizer": "adam",
        "loss": "margin.py:margin_loss",
    },
    "v4-unfinished-softplus": {"sample": 0, "epochs": 10, "loss": "softplus.py:loss"},
    "v4-unfinished-glove": {"model": "glove", "epochs": 40},
    "v4-unfinished-thought": {"model": "skip_thought", "hidden": 3, "max_length": 4, "epochs": 10},
}


@pytest.mark.parametrize("name", UNFINISHED)
def test_an_unfinished_version_4_run_resumes(tmp_path, monkeypatch, capsys, name):
    """It ends where that version's unbroken run did, or near it if its step has changed."""
    monkeypatch.chdir(RELEASED)
    options, expected = UNFINISHED[name], np.load(f"{name}.npy")
    vectors = jaxvec.train("corpus.txt", shutil.copytree(name, tmp_path / "run"), dim=4, **options)
    assert "Resuming at epoch" in capsys.readouterr().err
    np.testing.assert_allclose(vectors.matrix, expected, atol=0.05 if "model" in options else 1e-3)
    assert [row["epoch"] for row in jaxvec.load(tmp_path / "run").history][-1] == options["epochs"]


def test_its_dense_network_comes_out_of_its_table(tmp_path):
    folder = shutil.copytree(RELEASED / "v4-unfinished-thought", tmp_path / "run")
    options = UNFINISHED["v4-unfinished-thought"]
    jaxvec.train(RELEASED / "corpus.txt", folder, dim=4, **options)
    resumed, unbroken = (
        np.load(each / "network.npy") for each in (folder, RELEASED / "v4-thought")
    )
    np.testing.assert_allclose(resumed.ravel()[:200], unbroken.ravel()[:200], atol=0.02)


@pytest.mark.skipif(jax.__version__ != "0.10.2", reason="That run has only one JAX's digest.")
def test_an_unfinished_version_4_run_still_refuses_an_edited_loss(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("margin.py").write_text((RELEASED / "margin.py").read_text().replace("mean", "sum"))
    folder, options = (
        shutil.copytree(RELEASED / "v4-unfinished", "run"),
        UNFINISHED["v4-unfinished"],
    )
    with pytest.raises(jaxvec.JaxvecError, match="computed something else"):
        jaxvec.train(RELEASED / "corpus.txt", folder, dim=4, **options)


def test_a_version_4_encoder_gives_the_same_thoughts():
    vectors = jaxvec.load(RELEASED / "v4-thought")
    encoded = jaxvec.encode(vectors, ["the cat eats fish"])
    np.testing.assert_allclose(encoded, np.load(RELEASED / "v4-thought.npy"), atol=1e-5)
    assert vectors.history[-1]["epoch"] == 10


def test_a_version_2_sweep_keeps_its_probes_scores(tmp_path, capsys):
    folder = shutil.copytree(RELEASED / "sweep-2", tmp_path / "sweep")
    options = {"dim": 2, "sample": 0, "similarity": RELEASED / "pairs.txt"}
    options["probe"] = [{"task": "classify", "train": RELEASED / "labelled.csv"}]
    report = jaxvec.sweep(
        RELEASED / "corpus.txt", folder, {"model": ["svd", "skipgram"]}, **options
    )
    assert "0 of 2 trials are left" in capsys.readouterr().err
    np.testing.assert_allclose([row["value"] for row in report.records()], [0.25, 0.6, 1, 0.7])
