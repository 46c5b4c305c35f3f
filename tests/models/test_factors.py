import json

import numpy as np
import pytest
from scipy.sparse.linalg import svds

import jaxvec
from jaxvec.data import cells
from jaxvec.errors import JaxvecError

WINDOW = {"window": 5, "window_weights": "ramp"}


@pytest.fixture(scope="module")
def lines():
    """More words than the dense method takes."""
    generator = np.random.default_rng(0)
    return [((generator.zipf(1.2, 30) + 50 * (n % 7)) % 400).tolist() for n in range(900)]


@pytest.mark.parametrize(
    "options",
    [{"model": "ppmi"}, {"model": "svd", "dim": 6}, {"model": "svd", "dim": 60, "svd_of": "log"}],
)
def test_they_find_the_topics_and_are_stored(topics_file, purity, tmp_path, options):
    vectors = jaxvec.train(topics_file, tmp_path, **options)
    assert purity(vectors) > 0.99
    for again in jaxvec.load(tmp_path), jaxvec.train(topics_file, tmp_path, **options):
        assert again.sparse == (options["model"] == "ppmi")
        assert again.most_similar("T1W1") == vectors.most_similar("t1w1")


@pytest.mark.parametrize("svd_of", ["ppmi", "log", "raw"])
def test_singular_values_and_vectors(lines, svd_of, tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "BAND", 5000)
    counts = jaxvec.cooccurrence(lines, context="left", **WINDOW)
    ppmi = counts.pmi(positive=True, context_smoothing=0.75)
    matrix = {"ppmi": ppmi, "log": counts.matrix.log1p(), "raw": counts.matrix}[svd_of].astype(
        float
    )
    vectors = jaxvec.train(counts, tmp_path, model="svd", svd_of=svd_of, dim=20)
    values = json.loads((tmp_path / "metrics.jsonl").read_text())["singular_values"]
    np.testing.assert_allclose(values, svds(matrix, 20)[1][::-1], rtol=0.01)
    rebuilt = vectors.matrix @ np.load(tmp_path / "contexts.npy").T
    best = np.linalg.norm(np.linalg.svd(matrix.toarray(), compute_uv=False)[20:])
    assert np.linalg.norm(matrix - rebuilt) == pytest.approx(best, rel=2e-3)


def test_the_exponent_and_the_sum(lines, tmp_path):
    def svd(workdir=None, **options):
        return jaxvec.train(lines, workdir, model="svd", dim=8, **options).matrix

    left, half = svd(eigenvalue_exponent=0), svd(tmp_path)
    np.testing.assert_allclose(left.T @ left, np.eye(8), atol=1e-5)
    scale = np.linalg.norm(half, axis=0)
    np.testing.assert_allclose(svd(eigenvalue_exponent=1), left * scale**2, rtol=1e-4)
    np.testing.assert_array_equal(svd(add_context=True), half + np.load(tmp_path / "contexts.npy"))


def test_a_matrix_of_low_rank():
    vectors = jaxvec.train(
        [["hub", n] for n in range(400)],
        model="svd",
        svd_of="raw",
        dim=9,
        min_count=1,
        eigenvalue_exponent=0,
    )
    assert np.linalg.matrix_rank(vectors.matrix) == 2 and vectors.similarity(1, 2) > 0.999


def test_sparse_vectors_answer_as_dense_ones_do(topics, tmp_path):
    sparse = jaxvec.train([*topics, ["lone"]], model="ppmi", min_count=1)
    jaxvec.export(sparse, tmp_path / "dense.txt")
    dense = jaxvec.load(tmp_path / "dense.txt")
    words = np.random.default_rng(0).choice(sparse.words, (300, 4))
    (tmp_path / "pairs").write_text(
        "".join(f"{a} {b} {n}\n" for n, (a, b, _, _) in enumerate(words))
    )
    asked = [[*row[:3], dense.analogy(*row[:3])[n % 2][0]] for n, row in enumerate(words)]
    (tmp_path / "analogies").write_text("".join(" ".join(row) + "\n" for row in asked))
    sets = {"similarity": tmp_path / "pairs", "analogy": tmp_path / "analogies"}
    ours, theirs = ([s.value for s in jaxvec.evaluate(each, **sets)] for each in (sparse, dense))
    assert ours == pytest.approx(theirs, abs=0.02) and ours[-1] == pytest.approx(0.5, abs=0.03)
    assert (
        sparse.analogy(*asked[0][:3])[0][0] == asked[0][3]
        and sparse.similarity("lone", "t0w0") == 0
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "svd", "dim": 61}, "--dim=61 is above the 60 words"),
        ({"model": "ppmi", "shift": 1e6}, "Lower --shift"),
        ({"model": "ppmi", "dim": 5}, "--dim does not apply"),
        ({"model": "svd", "epochs": 5}, "--epochs does not apply"),
        ({"model": "svd", "svd_of": "raw", "shift": 5}, "does not apply with --svd_of=raw"),
        ({"model": "glove", "negatives": 5}, "--negatives does not apply"),
        ({"model": "glove", "loss": "negative_sampling"}, "does not apply"),
        ({"x_max": 10}, "--x_max does not apply"),
    ],
)
def test_refuses(topics, options, message):
    with pytest.raises(JaxvecError, match=message):
        jaxvec.train(topics, **options)


def test_the_default_dimension_suits_a_small_vocabulary(topics, purity):
    vectors = jaxvec.train(topics, model="svd")
    assert vectors.matrix.shape == (60, 100) and not vectors.matrix[:, 60:].any()
    assert purity(vectors) > 0.99
