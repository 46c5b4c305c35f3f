import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import jaxvec
from jaxvec.cli.main import run


def sentences(seed):
    rng = np.random.default_rng(seed)
    return [" ".join(f"w{w}" for w in rng.zipf(1.6, rng.integers(9))) for _ in range(200)]


@pytest.mark.parametrize("ngrams", [1, 3])
@pytest.mark.parametrize(
    ("model", "theirs"), [("bow", CountVectorizer), ("tfidf", TfidfVectorizer)]
)
def test_the_matrix_is_scikit_learns(tmp_path, model, theirs, ngrams):
    (tmp_path / "c").write_text("\n".join(sentences(0)) + "\n")
    jaxvec.train(tmp_path / "c", tmp_path / "run", model=model, ngrams=ngrams, progress=False)
    jaxvec.export(jaxvec.load(tmp_path / "run"), tmp_path / "run.npz")
    vectors, peer = (
        jaxvec.load(tmp_path / "run.npz"),
        theirs(ngram_range=(1, ngrams)).fit(sentences(0)),
    )
    assert sorted(vectors.words) == sorted(peer.vocabulary_)
    expected = peer.transform(sentences(1))[:, [peer.vocabulary_[word] for word in vectors.words]]
    np.testing.assert_allclose(
        jaxvec.encode(vectors, sentences(1)).toarray(), expected.toarray(), 1e-6
    )


def test_ids_and_one_hot():
    vectors, text = jaxvec.Vectors(["a", "b"], np.eye(2)), ["b x A b", "", "x"]
    ids, hot = (jaxvec.encode(vectors, text, encoder=e).toarray() for e in ("ids", "one_hot"))
    assert ids.tolist() == [[2, 0, 1, 2], [0] * 4, [0] * 4]
    assert hot.tolist() == [[1, 1], [0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [(b"a\r\n\r\nb b\r\n?\r\n", [1, 0, 2, 0]), (b"\na", [0, 1]), (b"\n\n", [0, 0]), (b"", [])],
)
def test_rows_line_up_with_the_lines_of_a_file(tmp_path, content, expected):
    jaxvec.train([["a", "b"]], tmp_path / "run", model="bow")
    (tmp_path / "in").write_bytes(content)
    line = ["encode", f"{tmp_path}/run", f"{tmp_path}/in", f"{tmp_path}/out.npz"]
    assert run(line) == 0 and run(line) == 1
    assert sparse.load_npz(tmp_path / "out.npz").sum(1).tolist() == expected
