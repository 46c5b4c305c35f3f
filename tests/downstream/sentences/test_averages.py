import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import jaxvec

WORDS = ["aa", "bb", "cc", "dd"]
VECTORS = jaxvec.Vectors(WORDS, np.float32(np.random.default_rng(0).normal(size=(4, 3))))
TEXT = ["aa bb aa", "cc zz", "dd aa, cc"]
COUNTS = np.array([[2, 1, 0, 0], [0, 0, 1, 0], [1, 0, 1, 1]])


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text").write_text("\n".join(TEXT))
    return tmp_path / "text"


def test_plain_and_idf_means(text):
    for encoder, weights, more in [
        ("mean", COUNTS, {}),
        ("tfidf_mean", COUNTS * TfidfVectorizer(vocabulary=WORDS).fit(TEXT).idf_, {"fit_on": text}),
    ]:
        expected = weights @ VECTORS.matrix / weights.sum(1)[:, None]
        np.testing.assert_allclose(
            jaxvec.encode(VECTORS, text, encoder=encoder, **more), expected, 1e-5
        )


def test_sif_is_the_papers_algorithm(text):
    means = COUNTS * (0.1 / (0.1 + COUNTS.sum(0) / 7)) @ VECTORS.matrix / COUNTS.sum(1)[:, None]
    first = np.linalg.svd(means)[2][0]
    ours = jaxvec.encode(VECTORS, TEXT, encoder="sif", fit_on=text, sif_a=0.1)
    np.testing.assert_allclose(ours, means - np.outer(means @ first, first), atol=1e-6)


@pytest.mark.parametrize("encoder", ["mean", "tfidf_mean", "sif"])
def test_a_row_depends_on_its_line_alone(encoder):
    rows = jaxvec.encode(VECTORS, ["", "zz", *TEXT, "aa\nbb aa"], encoder=encoder)
    assert rows.dtype == np.float32 and not rows[:2].any() and rows[2].any()
    np.testing.assert_allclose(
        rows[[2, 5]], jaxvec.encode(VECTORS, TEXT[:1], encoder=encoder)[[0, 0]], 1e-5
    )
    assert jaxvec.encode(VECTORS, [], encoder=encoder).shape == (0, 3)


@pytest.mark.parametrize(
    "content",
    [
        'id\tA\tB\ts\tl\n1\taa bb\t"aa" bb.\t5\tE\n2\t"cc aa\tdd, bb\t1.5\tN\n3\tzz\taa\t3\tN',
        "news\t1\t5.0\taa bb\tbb aa\nnews\t2\t1.5\tcc aa\tdd bb\nnews\t3\t3.0\tzz\taa\n",
        '"aa\nbb",bb aa,5\ncc aa,"dd, bb",1.5\nzz,aa,3\n',
    ],
)
def test_relatedness(tmp_path, content):
    (tmp_path / "pairs").write_text(content)
    score = jaxvec.evaluate(VECTORS, relatedness=tmp_path / "pairs")[0]
    assert (score.value, score.covered, score.total) == (pytest.approx(1), 2, 3)
